"""Turns `@triton.heuristics` into conditions that a launch tests without Python.

A heuristic runs on stand-ins for the arguments. Whenever it asks something of one, it is run again
for each answer.
"""

from collections.abc import Callable
from typing import Any, NoReturn
from unittest import mock

import triton

MOST_RUNS = 4096

# A list of these is read in order, and the first whose conditions hold counts.
Outcome = tuple[list[str], dict[str, Any]]


class UntraceableError(Exception):
    """The code does something that an expression of a `call` cannot."""


class _Question(BaseException):
    """It must pass through any `except Exception` of the heuristic's."""


class Answers(dict[str, bool]):
    def __missing__(self, condition: str) -> NoReturn:
        raise _Question(condition)


class Opaque:
    """An array or a floating-point number, of which only `is None` can be asked."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_: object) -> NoReturn:
        raise UntraceableError(f"it looks into '{self._name}'")

    def __eq__(self, other: object) -> bool:
        return other is not None and self._refuse()

    __getattr__ = __bool__ = _refuse


def _operator(pattern: str, is_truth: bool = False) -> Callable[["Integer", Any], "Integer"]:
    def apply(self: "Integer", other: Any) -> "Integer":
        if not isinstance(other, Integer | int):
            raise UntraceableError(f"it computes with a {type(other).__name__}")
        text = other.text if isinstance(other, Integer) else str(int(other))
        both_truths = self.is_truth and (
            other.is_truth if isinstance(other, Integer) else isinstance(other, bool)
        )
        stays_truth = both_truths and any(sign in pattern for sign in "&|^")
        return Integer(pattern.format(self.text, text), self.answers, is_truth or stays_truth)

    return apply


class Integer:
    """An expression of the integer arguments. Division rounds down, as Python's does."""

    def __init__(self, text: str, answers: Answers, is_truth: bool = False) -> None:
        self.text, self.answers, self.is_truth = text, answers, is_truth

    def __bool__(self) -> bool:
        if not self.is_truth:
            return not bool(self == 0)
        return self.answers[self.text.removeprefix("(").removesuffix(")")]

    def __index__(self) -> int:
        if not self.is_truth:
            raise UntraceableError(f"it needs the value of {self.text}")
        return int(bool(self))

    def __neg__(self) -> "Integer":
        return Integer(f"(-{self.text})", self.answers)

    def __eq__(self, other: object) -> Any:
        return other is not None and _operator("({} == {})", True)(self, other)

    def __ne__(self, other: object) -> Any:
        return other is None or not self == other

    def __mod__(self, other: Any) -> "Integer":
        return Remainder(_operator("({} % {})")(self, other), _floor_remainder(self, other))

    __lt__, __le__ = _operator("({} < {})", True), _operator("({} <= {})", True)
    __gt__, __ge__ = _operator("({} > {})", True), _operator("({} >= {})", True)
    __add__ = __radd__ = _operator("({} + {})")
    __mul__ = __rmul__ = _operator("({} * {})")
    __and__ = __rand__ = _operator("({} & {})")
    __or__ = __ror__ = _operator("({} | {})")
    __xor__ = __rxor__ = _operator("({} ^ {})")
    __sub__, __rsub__ = _operator("({0} - {1})"), _operator("({1} - {0})")
    __lshift__, __rshift__ = _operator("({} << {})"), _operator("({} >> {})")
    __floordiv__ = _operator("(-ceil_div(-{0}, {1}))")
    __rfloordiv__ = _operator("(-ceil_div(-{1}, {0}))")
    __rmod__ = _operator("(({1} % {0} + {0}) % {0})")


_floor_remainder = _operator("(({0} % {1} + {1}) % {1})")


class Remainder(Integer):
    """Whether it is zero does not depend on how the division rounds."""

    def __init__(self, as_in_c: Integer, as_in_python: Integer) -> None:
        super().__init__(as_in_python.text, as_in_python.answers)
        self.as_in_c = as_in_c

    def __eq__(self, other: object) -> Any:
        return self.as_in_c == 0 if isinstance(other, int) and not other else super().__eq__(other)


def _next_power_of_2(number: Any) -> int:
    return next(1 << bits for bits in range(64) if bits == 63 or number <= 1 << bits)


def settled(value: Any) -> Any:
    """A heuristic's result, as the constant that it is on this path."""
    if isinstance(value, Integer) and value.is_truth:
        return bool(value)
    if isinstance(value, Integer | Opaque):
        raise UntraceableError("it has a value for each size")
    return value


def outcomes_of(run: Callable[[Answers], dict[str, Any]]) -> list[Outcome]:
    """A condition that is false needs no test, since the outcomes before it cover the rest."""
    runs = 0

    def explore(answers: Answers) -> list[Outcome]:
        nonlocal runs
        runs += 1
        if runs > MOST_RUNS:
            raise UntraceableError("they have too many outcomes")
        try:
            return [([], run(answers))]
        except _Question as question:
            condition = str(question)
        yes, no = (explore(Answers({**answers, condition: each})) for each in (True, False))
        return yes if yes == no else [([condition, *rest], result) for rest, result in yes] + no

    # Sources import the function by its name, so its insides are replaced.
    with mock.patch.object(triton.next_power_of_2, "fn", _next_power_of_2):
        return explore(Answers())
