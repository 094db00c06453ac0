"""Drafts the axes and kernels of a manifest for the Triton functions of a file."""

import ast
import contextlib
import re
from pathlib import Path
from typing import Any

import triton.language as tl

from kernpack_triton_kernel import Kernel, describe, kernels_in, load, unwrap

ACCESSES = re.compile(r"load|store|atomic_\w+|make_block_ptr|make_tensor_descriptor")
REAL_NAMES = re.compile(r"(^|_)(eps|epsilon|scale|alpha|beta|softcap|lr|p)$", re.IGNORECASE)
C_TYPES = {"u1": "bool", "i1": "bool", "fp16": "__half", "bf16": "__nv_bfloat16", "fp32": "float"}
C_TYPES |= {"fp64": "double", "fp8e4nv": "__nv_fp8_e4m3", "fp8e5": "__nv_fp8_e5m2"}
USUAL_OPTIONS = {"num_warps": 4, "num_stages": 3, "num_ctas": 1, "maxnreg": None}


def _base(node: ast.expr) -> str | None:
    """The pointer in `pointer + offsets`."""
    while isinstance(node, ast.BinOp | ast.Subscript):
        node = node.left if isinstance(node, ast.BinOp) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _calls(function: Any) -> list[ast.Call]:
    return [node for node in ast.walk(function.parse()) if isinstance(node, ast.Call)]


def _helper(function: Any, call: ast.Call) -> Any:
    name = call.func.id if isinstance(call.func, ast.Name) else ""
    helper = unwrap(function.fn.__globals__.get(name))
    return helper.function if helper else None


def _pointers(function: Any, depth: int = 0) -> set[str | None]:
    """The names from which it, or a helper, reaches memory."""
    found = set()
    for call in _calls(function):
        if isinstance(call.func, ast.Attribute) and ACCESSES.fullmatch(call.func.attr):
            named = [each.value for each in call.keywords if each.arg in ("base", "pointer")]
            found |= {_base(each) for each in named or call.args[:1]}
        elif (helper := _helper(function, call)) and depth < 8:
            given = dict(zip(helper.arg_names, call.args, strict=False))
            given |= {each.arg: each.value for each in call.keywords}
            found |= {_base(given[name]) for name in _pointers(helper, depth + 1) & given.keys()}
    assignments = [node for node in ast.walk(function.parse()) if isinstance(node, ast.Assign)]
    for _ in assignments:
        found |= {
            _base(each.value) for each in assignments if _base(each.targets[0]) in found - {None}
        }
    return found


def _flags(function: Any) -> set[str]:
    """The names whose truth it tests."""
    tested = []
    for node in ast.walk(function.parse()):
        if isinstance(node, ast.If | ast.IfExp):
            tested.append(node.test)
        elif isinstance(node, ast.BoolOp):
            tested += node.values
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            tested.append(node.operand)
    return {each.id for each in tested if isinstance(each, ast.Name)}


def _type_of(parameter: Any, pointers: set[str | None]) -> str:
    annotated: str = parameter.annotation_type
    if element := annotated.removeprefix("*").removeprefix("k"):
        name = C_TYPES.get(element) or f"{'u' * (element[0] == 'u')}int{element[1:]}_t"
        return name + "*" * annotated.startswith("*")
    if parameter.name in pointers or parameter.name.lower().endswith("ptr"):
        return "$T*"
    return "float" if REAL_NAMES.search(parameter.name) else "int"


def _spelled(value: Any) -> str:
    """As `constant_of` reads it."""
    value = value.value if isinstance(value, tl.constexpr) else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tl.dtype):
        return repr(value).replace("triton.language.", "tl.")
    if callable(value):
        return f"({value.__name__})"
    return f"({value!r})".replace("$", "$$") if isinstance(value, str) else repr(value)


def _launched_with(tree: ast.AST, name: str) -> dict[str, Any]:
    """The literal keywords of the file's own launches."""
    values = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Subscript):
            for each in node.keywords if _base(node.func) == name else []:
                with contextlib.suppress(ValueError):
                    values[each.arg or ""] = ast.literal_eval(each.value)
    return values


def _draft(name: str, kernel: Kernel, prefix: str, launched: dict[str, Any]) -> dict[str, Any]:
    function = kernel.function
    defaults = {each.name: each.default for each in function.params if each.has_default}
    configs = [each.all_kwargs() for each in kernel.configs]
    values, columns, guessed = {}, {}, []
    for key in dict.fromkeys(key for each in configs for key in each):
        column = [_spelled((USUAL_OPTIONS | defaults | each).get(key)) for each in configs]
        values[key] = column[0]
        if len(set(column)) > 1:
            values[key], columns[prefix + key.lower()] = f"${prefix}{key.lower()}", column
    for each in function.params:
        if each.is_constexpr and each.name not in {*values, *kernel.heuristics}:
            guess = False if each.name in _flags(function) else 64
            values[each.name] = _spelled((defaults | launched).get(each.name, guess))
            guessed += [each.name] if each.name not in defaults | launched else []
    values = {key: _spelled(launched[key]) for key in USUAL_OPTIONS if key in launched} | values
    passed = [each for each in function.params if each.name not in {*values, *kernel.heuristics}]
    pointers = _pointers(function)
    return {
        "name": name,
        "parameters": [(_type_of(each, pointers), each.name) for each in passed],
        "constexpr": [item for item in values.items() if item[0] in function.arg_names],
        "options": [item for item in values.items() if item[0] not in function.arg_names],
        "axis": prefix + "config",
        "columns": list(columns.items()),
        "guessed": guessed,
    }


def survey(job: dict[str, Any]) -> dict[str, Any]:
    """A function that another calls is a helper, and so is one that returns a value."""
    try:
        module = load(job)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
        return {"failure": describe(error, job["source"])}
    kernels = kernels_in(module)
    helpers = [_helper(k.function, call) for k in kernels.values() for call in _calls(k.function)]
    own = {
        name: kernel
        for name, kernel in kernels.items()
        if kernel.function.fn.__code__.co_filename == job["source"]
        and (kernel.configs or not any(kernel.function is each for each in helpers))
        and not any(
            isinstance(n, ast.Return) and n.value for n in ast.walk(kernel.function.parse())
        )
    }
    tree = ast.parse(Path(job["source"]).read_bytes())
    several = sum(len(each.configs) > 1 for each in own.values()) > 1
    return {
        "kernels": [
            _draft(name, kernel, f"{name.strip('_')}_" * several, _launched_with(tree, name))
            for name, kernel in own.items()
        ]
    }
