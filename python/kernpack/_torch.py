"""What a call becomes under torch.compile. Importing this registers one operator.

The traced code allocates the results, with shapes from the call. The operator only writes.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from kernpack import _native
from kernpack._errors import error_for
from kernpack._structs import Flat, members_of


class _Site(NamedTuple):
    """A traced call. Each value is a path, and the operator's list that holds it, or "none"."""

    native: _native.Function
    roots: tuple[str, ...]
    values: tuple[tuple[str, str], ...]
    axes: tuple[object, ...]


_sites: dict[str, _Site] = {}


def _run(site: str, inputs: Any, outputs: Any, integers: Any, reals: Any) -> None:
    native, roots, values, axes = _sites[site]
    sources = {"input": inputs, "output": outputs, "integer": integers, "real": reals}
    pending = {kind: iter(items) for kind, items in sources.items()}
    arguments: dict[str, Any] = dict.fromkeys(roots, ...)
    for path, kind in values:
        value = None if kind == "none" else next(pending[kind])
        if path in arguments:
            arguments[path] = value
            continue
        root = path.replace("[", ".").partition(".")[0]
        if not isinstance(arguments[root], Flat):
            arguments[root] = Flat()
        arguments[root][path[len(root) :]] = value
    native.call(*arguments.values(), *axes, None)


_library = torch.library.Library("kernpack", "FRAGMENT")
_library.define(
    "call(str site, Tensor[] inputs, Tensor(a!)[] outputs, SymInt[] integers, float[] reals) -> ()",
    tags=[torch.Tag.needs_fixed_stride_order],
)
_library.impl("call", _run, "CompositeExplicitAutograd")
torch.library.register_fake("kernpack::call", lambda *arguments: None, lib=_library)


def _constant(function: Callable[..., Any]) -> Callable[..., Any]:
    """The compiler runs such a function, and does not trace it."""
    constant: Callable[..., Any] = torch.compiler.assume_constant_result(function)
    return constant


@_constant
def _roots_of(function: Any) -> tuple[str, ...]:
    description = function._native.describe()
    return (*(name for name, _, _ in description["parameters"]), *description["sizes"])


@_constant
def _register(
    function: Any, given: tuple[tuple[str, str], ...], axes: tuple[object, ...], device: int
) -> tuple[Any, ...]:
    """`given` has a dtype, "integer", "real" or "none" for each path."""
    native: _native.Function = function._native
    plain = {"integer": "other", "real": "other", "none": "none"}
    marks = [(path, plain.get(kind, kind.removeprefix("torch."))) for path, kind in given]
    outline = native.outline(marks, axes, device)
    kinds = [
        kind if kind in plain else "output" if position in outline["written"] else "input"
        for position, (_, kind) in enumerate(given)
    ]
    kinds += ["output"] * len(outline["allocated"])
    paths = [path for path, _ in given] + [path for path, _, _ in outline["allocated"]]
    # A result that is allocated comes after the None that stood for it, and replaces that.
    site = _Site(native, _roots_of(function), tuple(zip(paths, kinds)), axes)
    # The compiler's cache on disk holds this name, so it says all that the site does.
    name = f"{native.identity} {site.values} {axes}"
    while _sites.setdefault(name, site).native is not native:
        name += "'"
    return (
        name,
        tuple(kinds),
        outline["ties"],
        outline["allocated"],
        outline["results"],
        tuple(outline["defaults"].items()),
    )


def _divide(a: Any, b: Any) -> Any:
    """As in C."""
    return a // b if (a >= 0) == (b > 0) else -(-a // b)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "negate": operator.neg,
    "logical_not": lambda a: 1 if a == 0 else 0,
    "complement": lambda a: -a - 1,
    "multiply": operator.mul,
    "divide": _divide,
    "remainder": lambda a, b: a - _divide(a, b) * b,
    "add": operator.add,
    "subtract": operator.sub,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
    "less": lambda a, b: 1 if a < b else 0,
    "less_equal": lambda a, b: 1 if a <= b else 0,
    "greater": lambda a, b: 1 if a > b else 0,
    "greater_equal": lambda a, b: 1 if a >= b else 0,
    "equal": lambda a, b: 1 if a == b else 0,
    "not_equal": lambda a, b: 1 if a != b else 0,
    "bit_and": operator.and_,
    "bit_xor": operator.xor,
    "bit_or": operator.or_,
    "minimum": torch.sym_min,
    "maximum": torch.sym_max,
    "ceil_div": lambda a, b: -(-a // b),
}


def _evaluate(tree: Any, names: dict[str, Any]) -> Any:
    """The launch checks the result against the runtime's own arithmetic."""
    if not isinstance(tree, tuple):
        return names[tree] if isinstance(tree, str) else tree
    operation, first = tree[0], _evaluate(tree[1], names)
    if operation == "select":
        return _evaluate(tree[2] if first != 0 else tree[3], names)
    if operation == "logical_and":
        return 1 if first != 0 and _evaluate(tree[2], names) != 0 else 0
    if operation == "logical_or":
        return 1 if first != 0 or _evaluate(tree[2], names) != 0 else 0
    return _OPERATIONS[operation](first, *[_evaluate(each, names) for each in tree[2:]])


def _flatten(path: str, value: Any, into: list[tuple[str, str, Any]]) -> None:
    if isinstance(value, torch.Tensor):
        into.append((path, str(value.dtype), value))
    elif value is None:
        into.append((path, "none", value))
    elif isinstance(value, (int, torch.SymInt)):
        into.append((path, "integer", value + 0))
    elif isinstance(value, (float, torch.SymFloat)):
        into.append((path, "real", value))
    elif value is not ...:
        members = members_of(value)
        if members is None:
            text = f"under torch.compile '{path}' must be a tensor, a number or a struct of those"
            raise error_for("invalid_argument", text)
        for step, member in members.items():
            _flatten(path + step, member, into)


def trace(function: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    roots = _roots_of(function)
    given: list[tuple[str, str, Any]] = []
    for root, value in zip(roots, values):
        _flatten(root, value, given)
    tensors = [value for _, _, value in given if isinstance(value, torch.Tensor)]
    if not tensors or not tensors[0].is_cuda or values[-1] is not None:
        text = "under torch.compile a call takes CUDA tensors, and no `stream`"
        raise error_for("invalid_argument", text)
    device = tensors[0].device
    site, kinds, ties, allocated, results, defaults = _register(
        function,
        tuple([(path, kind) for path, kind, _ in given]),
        values[len(roots) : -1],
        device.index,
    )
    flat = [value for _, _, value in given]
    names = dict(defaults)
    for path, kind, value in given:
        if kind == "integer":
            names[path] = value
        elif kind != "real" and path not in names:
            # An expression may ask whether an array is there.
            names[path] = 0 if value is None else 1
    for size, array, dimension in ties:
        names[size] = flat[array].shape[dimension]
    for _, dtype, shape in allocated:
        sizes = [_evaluate(size, names) for size in shape]
        flat.append(torch.empty(sizes, dtype=getattr(torch, dtype), device=device))
    lists = [
        [value for kind, value in zip(kinds, flat) if kind == wanted]
        for wanted in ("input", "output", "integer", "real")
    ]
    torch.ops.kernpack.call(site, *lists)
    returned = tuple([flat[position] for position in results])
    return returned if len(returned) > 1 else returned[0] if returned else None
