"""The packages that `build` has made, each with a record of the files that it was made from."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from kernpack import _native
from kernpack._build import program_environment
from kernpack._errors import error_for

_VARIABLES = (
    "CUDACXX",
    "CUDAHOSTCXX",
    "CUDA_HOME",
    "CUDA_PATH",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "PYTHONPATH",
)


def _stamp(path: str | Path) -> list[int] | None:
    """The time of the last change of any kind cannot be set back, as that of its content can."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_ctime_ns, status.st_size, status.st_ino]


def _is_fresh(record: Path) -> bool:
    try:
        stamps = json.loads(record.read_text())
    except (OSError, ValueError):
        return False
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def _run(command: list[str], progress: Callable[[int, int, str], object] | None) -> set[str]:
    """Gives the files that the build has read."""
    read, begun = set(), 0
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=messages, env=program_environment()
        ) as process:
            try:
                for event in map(json.loads, process.stdout or ()):
                    if "read" in event:
                        read.add(os.fsdecode(bytes.fromhex(event["read"])))
                    elif progress is not None:
                        begun += 1
                        progress(begun, max(begun, event["total"]), event["work"])
            except BaseException:
                process.terminate()
                raise
        messages.seek(0)
        text = messages.read()
    if process.returncode != 0:
        code = "invalid_argument" if process.returncode == 2 else "compile_failed"
        raise error_for(code, text.strip() or f"kernpack ended with {process.returncode}")
    print(text, end="", file=sys.stderr)
    return read


def _may_name_relative_paths(command: list[str]) -> bool:
    entries = [each for name in _VARIABLES for each in os.environ.get(name, "/").split(":")]
    has_flags = any(word.startswith("--nvcc") for word in command)
    return has_flags or not all(map(os.path.isabs, entries))


def cached_build(
    command: list[str],
    nvcc: str | os.PathLike[str] | None,
    jobs: int | None,
    progress: Callable[[int, int, str], object] | None,
) -> Path:
    cache = os.fsdecode(_native.cache_folder())
    if not cache:
        raise error_for("system", "`build` needs a directory: set KERNPACK_CACHE_DIR or HOME")
    tools = [command[0], shutil.which(nvcc or os.environ.get("CUDACXX") or "nvcc")]
    tools.append(shutil.which(os.environ.get("CUDAHOSTCXX") or "g++"))
    tritons = sorted(item for item in os.environ.items() if item[0].startswith("TRITON_"))
    request = [command, tools, [os.environ.get(name) for name in _VARIABLES], *tritons]
    if _may_name_relative_paths(command):
        request.append(os.getcwd())
    name = hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]
    Path(cache).mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(cache, f"builds-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_uid != os.getuid():
        raise error_for("system", f"another user owns {folder}; set KERNPACK_CACHE_DIR")
    package, record = folder / f"{name}.kernpack", folder / f"{name}.json"
    # Processes that ask at the same time build once.
    with open(folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_fresh(record):
            return package
        record.unlink(missing_ok=True)
        began = time.time_ns()
        flags = ["--events", "-o", str(package)] + ([] if jobs is None else ["-j", str(jobs)])
        inputs = _run(command + flags, progress) | {tool for tool in tools if tool}
        stamps = {path: _stamp(path) for path in inputs}
        # What was edited meanwhile may or may not be in the package.
        if all(stamp is not None and stamp[0] < began for stamp in stamps.values()):
            record.write_text(json.dumps({**stamps, str(package): _stamp(package)}))
    return package
