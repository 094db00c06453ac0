"""The exceptions that kernpack raises."""

# In the order of their numbers in the C interface.
_CODES = (
    "invalid_argument",
    "bad_package",
    "no_route",
    "link_failed",
    "link_forbidden",
    "compile_failed",
    "missing_library",
    "driver",
    "device",
    "system",
)


class Error(RuntimeError):
    """Its text holds the cause, the log and the remedy. `code` is its kind, as "no_route"."""

    __module__ = "kernpack"
    code: str = ""
    cause: str = ""
    remedy: str = ""
    log: str = ""


class ArgumentError(Error, ValueError, TypeError):
    """An unknown name, or an argument that does not fit. Nothing was launched."""

    __module__ = "kernpack"
    code = "invalid_argument"


class DeviceError(Error):
    """What a kernel reported with KERNPACK_RAISE."""

    __module__ = "kernpack"
    message: str
    file: str
    line: int
    block: tuple[int, int, int]
    thread: tuple[int, int, int]


def error_for(code: int | str, text: str, details: dict[str, object] | None = None) -> Error:
    name = _CODES[code - 1] if isinstance(code, int) else code
    error = {"invalid_argument": ArgumentError, "device": DeviceError}.get(name, Error)(text)
    vars(error).update(details or {"cause": text}, code=name)
    return error
