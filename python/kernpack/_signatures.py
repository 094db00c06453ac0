"""How a kernel's call looks to Python: its parameters and its help text."""

from __future__ import annotations

import keyword
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kernpack._native import CallDescription, Description


class Parameter(NamedTuple):
    name: str
    annotation: str
    # Python source, or empty if it has none.
    default: str
    keyword_only: bool = False


def python_name(name: str, taken: set[str] | frozenset[str] = frozenset()) -> str:
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def _own_parameter(name: str, kind: str, calls: list[CallDescription]) -> Parameter:
    arrays = [(path, array) for call in calls for path, array in call["arrays"].items()]
    results = [path for call in calls for path in call["returns"]]
    sizes = {size for _, (shape, steps, _) in arrays for size in (*shape, *steps)}
    defaults = {call["defaults"].get(name) for call in calls}
    if kind == "int" and name in sizes:
        return Parameter(name, "int | None", "None", keyword_only=True)
    if name in results or any(path == name and array[2] for path, array in arrays):
        return Parameter(name, "Array | None", "None")
    if defaults == {None}:
        return Parameter(
            name, "Array | None" if kind == "Array" and name not in dict(arrays) else kind, ""
        )
    value = defaults.pop()
    # One that differs between cases is left to the call, and so is what has no literal.
    if defaults or value is None or repr(value) in ("inf", "-inf", "nan"):
        return Parameter(name, f"{kind} | None", "None")
    return Parameter(name, kind, repr(bool(value) if kind == "bool" else value))


def parameters_of(description: Description) -> list[Parameter]:
    """In the order in which the native function takes them."""
    calls = description["calls"]
    own = [
        _own_parameter(name if name.isidentifier() else f"argument_{position + 1}", kind, calls)
        for position, (name, kind, _) in enumerate(description["parameters"])
    ]
    last_needed = max((i for i, each in enumerate(own) if not each.default), default=-1)
    results = [path for call in calls for path in call["returns"]]
    # A result that comes before an input would shift that input whenever it is left out.
    own = [
        each._replace(keyword_only=True) if i < last_needed and each.name in results else each
        for i, each in enumerate(own)
    ]
    own += [Parameter(size, "int | None", "None", True) for size in description["sizes"]]
    own += [Parameter(axis, "int | str | None", "None", True) for axis in description["axes"]]
    own.append(Parameter("stream", "Stream | None", "None", True))
    taken: set[str] = set()
    for i, each in enumerate(own):
        own[i] = each._replace(name=python_name(each.name, taken))
        taken.add(own[i].name)
    return own


def parameter_list(parameters: list[Parameter], annotated: bool) -> str:
    """Python demands a default after a default, so there a required one gets `...`."""
    words, has_default = [], False
    for each in sorted(parameters, key=lambda each: each.keyword_only):
        if each.keyword_only and "*" not in words:
            words.append("*")
        has_default |= bool(each.default)
        word = f"{each.name}: {each.annotation}" if annotated else each.name
        words.append(f"{word} = {each.default or '...'}" if has_default else word)
    return ", ".join(words)


def result_annotation(description: Description) -> str:
    counts = {len(call["returns"]) for call in description["calls"]}
    if len(counts) > 1:
        return "Any"
    count = counts.pop()
    return f"tuple[{', '.join(['Array'] * count)}]" if count > 1 else ("None", "Array")[count]


def help_text(package: str, kernel: str, description: Description) -> str:
    call = description["calls"][0]
    constant = {name for name, _, is_const in description["parameters"] if is_const}
    rows = []
    for path, (shape, strides, optional) in call["arrays"].items():
        notes = [f"[{', '.join(shape)}]"]
        notes.append(f"strides [{', '.join(strides)}]" if strides else "contiguous")
        notes += ["written"] if path not in constant and path.isidentifier() else []
        notes += ["optional"] if optional else []
        notes += ["returned, and allocated if it is not given"] if path in call["returns"] else []
        rows.append((path, ", ".join(notes)))
    rows += [(path, f"{value} by default") for path, value in call["defaults"].items()]
    rows += [(axis, f"one of {', '.join(values)}") for axis, values in description["axes"].items()]
    rows += [("requires", condition) for condition in call["requires"]]
    width = max((len(name) for name, _ in rows), default=0)
    return "\n\n".join(
        part
        for part in (
            f"Calls kernel '{kernel}' of package '{package}'.",
            description["signature"],
            "\n".join(f"{name:{width}}  {text}" for name, text in rows),
        )
        if part
    )
