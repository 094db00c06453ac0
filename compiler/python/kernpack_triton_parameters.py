"""Matches a manifest's signature with the parameters of a Triton function."""

import re
from dataclasses import dataclass
from typing import Any

from kernpack_triton_kernel import Kernel, ManifestError


@dataclass
class Parameter:
    """One that callers pass. `own_name` is the function's name for it, and `type` is Triton's."""

    position: int
    name: str
    own_name: str
    type: str
    size: int
    element_size: int
    is_const: bool
    optional: bool

    @property
    def is_pointer(self) -> bool:
        return self.type.startswith("*")

    @property
    def is_integer(self) -> bool:
        return self.type[0] in "iu" and self.type != "u1"

    @property
    def alignment_condition(self) -> str:
        if self.is_pointer:
            return f"aligned({self.name}, {16 // self.element_size})"
        return f"{self.name} % 16 == 0"


def names_in(*lists: list[dict[str, Any]]) -> set[str]:
    """In lists of the manifest's expressions."""
    return {
        name
        for each in lists
        for text in each
        for name in re.findall(r"\b[^\W\d]\w*", text["value"])
    }


def match(kernel: Kernel, variant: dict[str, Any], values: dict[str, Any]) -> list[Parameter]:
    """By position. Adds the function's defaults to `values`, for what the signature leaves out."""
    spec, given = variant["triton"], variant["parameters"]
    function = kernel.function

    def refuse(cause: str) -> ManifestError:
        signature = variant["signature"]
        return ManifestError(
            f"the signature {signature['value']} does not match the function at {kernel.place}: "
            + cause,
            signature,
        )

    unbound = [each for each in function.params if each.name not in {*values, *kernel.heuristics}]
    taken = [each for each in unbound if not each.is_constexpr]
    names = [each.name for each in taken]
    for position, each in enumerate(given):
        name = each["name"]
        if name in names and names.index(name) != position:
            raise refuse(f"'{name}' is its parameter {names.index(name) + 1}, not {position + 1}")
        if name in function.arg_names and name not in names:
            raise refuse(f"'{name}' is a constant there, so callers do not pass it")
    for each in unbound:
        if each in taken[: len(given)]:
            continue
        if each.has_default:
            values[each.name] = each.default
        elif each.is_constexpr:
            raise ManifestError(
                f"`constexpr` lacks '{each.name}' of the function at {kernel.place}"
            )
        else:
            raise refuse(
                f"that takes {len(taken)} arguments ({', '.join(names)}), not {len(given)}"
            )
    shapes = [spec["arrays"].get(name, {}) | own for name, own in stated_shapes(spec).items()]
    described = names_in(*(each.get(key, []) for each in shapes for key in ("shape", "strides")))
    if any(each["name"] not in described for each in given[len(taken) :]):
        raise refuse(f"that takes {len(taken)} arguments ({', '.join(names)}), not {len(given)}")

    parameters = []
    for position, (own, each) in enumerate(zip(taken, given, strict=False)):
        name = each["name"] or own.name
        if not each["type"]:
            raise refuse(f"Triton has no type like that of '{name}'")
        annotated = one_name_for_bool(own.annotation_type.replace("*k", "*"))
        if annotated and annotated != one_name_for_bool(each["type"]):
            raise refuse(f"'{own.name}' is {own.annotation_type} there, not {each['type']}")
        optional = spec["arrays"].get(name, {}).get("optional", False)
        fields = {key: each[key] for key in ("type", "size", "element_size", "is_const")}
        parameters.append(Parameter(position, name, own.name, optional=optional, **fields))
    return parameters


def one_name_for_bool(name: str) -> str:
    return name.removesuffix("i1") + "u1" if name.endswith("i1") else name


def stated_shapes(spec: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """For each descriptor, what it has in place of its array's shape and strides."""
    return {
        name: {"shape": each["shape"], "strides": each["strides"]} if each["shape"] else {}
        for name, each in spec["descriptors"].items()
    }
