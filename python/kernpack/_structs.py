"""Takes apart the values that stand for a kernel's structs."""

from collections.abc import Mapping
from typing import Any, TypeAlias

# A mapping, a dataclass, a named tuple, a sequence in the order of the members, or bytes.
Struct: TypeAlias = Any


class Flat(dict[str, Any]):
    """A struct that is already taken apart."""


def members_of(value: Any) -> dict[str, Any] | None:
    """Gives the values inside it by what each adds to a path, as ".x" or "[0]"."""
    if isinstance(value, Flat):
        return value
    if isinstance(value, Mapping):
        return {f".{name}": member for name, member in value.items()}
    names = getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", None)
    if names is not None:
        return {f".{name}": getattr(value, name) for name in names}
    if isinstance(value, (list, tuple)):
        return {f"[{position}]": item for position, item in enumerate(value)}
    return None
