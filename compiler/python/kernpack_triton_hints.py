"""What each specialization of a variant may assume of its arguments."""

from dataclasses import dataclass
from typing import Any

from kernpack_triton_kernel import Kernel, ManifestError, Text
from kernpack_triton_parameters import Parameter, names_in


@dataclass(frozen=True)
class Hints:
    """Those that are multiples of 16, and those that are 1, by the signature's names."""

    aligned: frozenset[str] = frozenset()
    one: frozenset[str] = frozenset()

    def implies(self, other: "Hints") -> bool:
        return self.aligned >= other.aligned and self.one >= other.one

    def conditions(self, parameters: list[Parameter]) -> list[str]:
        return [
            f"{each.name} == 1" if each.name in self.one else each.alignment_condition
            for each in parameters
            if each.name in self.aligned | self.one
        ]


def _default_hints(kernel: Kernel, parameters: list[Parameter], arrays: list[Any]) -> list[Hints]:
    """From all that Triton would note of round sizes down to nothing."""
    own = {each.name: each for each in kernel.function.params}
    free = [each for each in parameters if not own[each.own_name].do_not_specialize]
    # An expression cannot read the upper half of an unsigned 64-bit integer, such as a seed.
    integers = {each.name for each in free if each.is_integer and each.type != "u64"}
    steps = [[text["value"] for text in each["strides"]] for each in arrays]
    innermost = {each[-1] for each in steps if each and "1" not in each}
    untyped = {each.name for each in free if not own[each.own_name].annotation_type}
    one = frozenset(integers & innermost & untyped)

    free = [each for each in free if not own[each.own_name].do_not_specialize_on_alignment]
    pointers = frozenset(each.name for each in free if each.is_pointer)
    integers &= {each.name for each in free} - innermost
    strides = names_in(*(each["strides"] for each in arrays))
    widths = names_in(*(each["shape"][-1:] for each in arrays if len(each["shape"]) > 1))
    lengths = names_in(*(each["shape"] for each in arrays if len(each["shape"]) == 1))
    outer = names_in(*(each["shape"][:-1] for each in arrays))
    inner = integers & (strides | widths | (lengths - outer))
    return [*(Hints(pointers | more, one) for more in (integers, inner, set())), Hints()]


def _names(texts: list[Text], valid: list[str], what: str) -> frozenset[str]:
    for each in texts:
        if each["value"] not in valid:
            message = f"'{each['value']}' is no {what} argument. Those are: {', '.join(valid)}"
            raise ManifestError(message, each)
    return frozenset(each["value"] for each in texts)


def hints_for(kernel: Kernel, parameters: list[Parameter], spec: dict[str, Any]) -> list[Hints]:
    """In the order in which a launch tries them. It must meet the last."""
    plain = [each for each in parameters if each.name not in spec["descriptors"]]
    if spec["specialize"] is None:
        return list(dict.fromkeys(_default_hints(kernel, plain, list(spec["arrays"].values()))))
    integers = [each.name for each in plain if each.is_integer]
    pointers = [each.name for each in parameters if each.is_pointer]
    ladder = []
    for each in spec["specialize"]:
        aligned = _names(each["aligned"], pointers + integers, "pointer or integer")
        one = _names(each["one"], integers, "integer")
        if aligned & one:
            raise ManifestError(f"'{min(aligned & one)}' cannot be 1 and aligned", each["one"][0])
        ladder.append(Hints(aligned - set(spec["descriptors"]), one))
    if not (ladder and spec["specialize"][-1]["required"]):
        ladder.append(Hints())
    return list(dict.fromkeys(reversed(ladder)))[::-1]
