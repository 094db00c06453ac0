"""Lets another program search a call's variants, with the measurements of `kernpack tune`."""

import json
import operator
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from kernpack._build import PROGRAM
from kernpack._errors import Error, error_for
from kernpack._kernels import as_list

Value: TypeAlias = int | bool | str


@dataclass(frozen=True)
class Measurement:
    """A variant with a `fault` takes infinitely long."""

    __module__ = "kernpack"
    seconds: float
    noise: float
    fault: str | None = None
    detail: str = ""


class Tuner:
    """Checks and times one call's variants. The options are those of `kernpack tune`.

    Closing it times the best in turns, and writes the table. It is not thread-safe.
    """

    __module__ = "kernpack"

    def __init__(
        self,
        package: str | os.PathLike[str],
        kernel: str,
        values: Mapping[str, Value] | None = None,
        *,
        output: str | os.PathLike[str],
        l2: Literal["cold", "warm"] = "cold",
        tolerance: float | None = None,
        time_limit: float | None = None,
        dtypes: Mapping[str, str] | None = None,
        scratch: Sequence[str] = (),
        jobs: int | None = None,
    ) -> None:
        options = {"l2": l2, "tolerance": tolerance, "time-limit": time_limit, "jobs": jobs}
        words = [PROGRAM, "tune", "--serve", f"--output={os.path.abspath(output)}"]
        words += [f"--{name}={value}" for name, value in options.items() if value is not None]
        words += [f"--dtype={array}={name}" for array, name in (dtypes or {}).items()]
        words += [f"--scratch={array}" for array in as_list(scratch)]
        words += ["--", os.path.abspath(package), kernel]
        words += [f"{axis}={_spelled(value)}" for axis, value in (values or {}).items()]
        self.report = ""
        """The table of gains, once it is closed."""
        self._messages = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        # In a session of its own Ctrl-C does not reach it, so it can still finish.
        self._process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            encoding="utf-8",
            start_new_session=True,
        )
        try:
            self._candidates: list[dict[str, Value]] = list(map(dict, self._reply()["candidates"]))
        except Error:
            with suppress(Error):
                self.close()
            raise

    @property
    def space(self) -> dict[str, list[Value]]:
        """The values of each axis that the call picks. Not every combination need be offered."""
        axes: dict[str, dict[Value, None]] = {}
        for candidate in self._candidates:
            for axis, value in candidate.items():
                axes.setdefault(axis, {})[value] = None
        return {axis: list(values) for axis, values in axes.items()}

    def candidates(self, sizes: Mapping[str, int]) -> list[dict[str, Value]]:
        """The variants that can take these sizes. The first is the default."""
        return [dict(self._candidates[position]) for position in self._usable(sizes)]

    def measure(self, values: Mapping[str, Value], sizes: Mapping[str, int]) -> Measurement:
        """Checks one variant against the default, and times it."""
        space = self.space
        if set(values) != set(space):
            raise error_for("invalid_argument", f"the values must be those of {', '.join(space)}")
        for axis, value in values.items():
            if _spelled(value) not in map(_spelled, space[axis]):
                raise error_for("invalid_argument", f"{value!r} is not in {axis}={space[axis]}")
        for position in self._usable(sizes):
            own = self._candidates[position]
            if all(_spelled(values[axis]) == _spelled(value) for axis, value in own.items()):
                reply = self._ask(sizes, candidate=position)
                break
        else:
            reply = {"fault": "unfit", "detail": "no such variant can take these sizes"}
        if "fault" in reply:
            return Measurement(float("inf"), 0.0, reply["fault"], reply["detail"])
        return Measurement(reply["time"] * 1e-9, reply["noise"] * 1e-9)

    def close(self) -> None:
        if self._messages.closed:
            return
        self.report = self._process.communicate()[0]
        with self._messages:
            self._messages.seek(0)
            messages = self._messages.read()
        if self._process.returncode != 0:
            code = "invalid_argument" if self._process.returncode == 2 else "system"
            raise error_for(code, messages.removeprefix("kernpack: error: ").strip())

    def __enter__(self) -> "Tuner":  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _usable(self, sizes: Mapping[str, int]) -> list[int]:
        return list(self._ask(sizes)["usable"])

    def _ask(self, sizes: Mapping[str, int], **request: object) -> dict[str, Any]:
        if self._messages.closed:
            raise error_for("invalid_argument", "this Tuner is closed")
        request["sizes"] = [(name, operator.index(value)) for name, value in sizes.items()]
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._process.stdin, flush=True)
        return self._reply()

    def _reply(self) -> dict[str, Any]:
        assert self._process.stdout is not None
        try:
            line = self._process.stdout.readline()
        except KeyboardInterrupt:
            # The answer would be taken for that of the next request.
            self.close()
            raise
        if not line:
            self.close()
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            details = {"cause": reply["cause"], "remedy": reply["remedy"]}
            raise error_for(reply["error"], "\n".join(filter(None, details.values())), details)
        return reply


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
