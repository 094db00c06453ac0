"""Tensor descriptors that the host makes: their types, and the arguments that they become."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import triton.language as tl
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST
from triton.tools.tensor_descriptor import TensorDescriptor

from kernpack_triton_kernel import Kernel, ManifestError
from kernpack_triton_parameters import Parameter, stated_shapes
from kernpack_triton_values import evaluate


class Source(IntEnum):
    """As in format.fbs."""

    PARAMETER, VALUE, TENSOR_MAP, SCRATCH = range(4)


@dataclass
class Arguments:
    """What the code's own parameters take. The lists are those of format.fbs, `sizes` apart."""

    arguments: list[tuple[int, int]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    tensor_maps: list[dict[str, int]] = field(default_factory=list)

    def add(self, source: Source, position: int, size: int) -> None:
        self.arguments.append((source, position))
        self.sizes.append(size)

    def add_values(self, expressions: list[str], size: int) -> None:
        for each in expressions:
            self.add(Source.VALUE, len(self.values), size)
            self.values.append(each)


def product(factors: list[str]) -> str:
    return " * ".join(f"({each})" if " " in each else each for each in factors) or "1"


class Descriptor:
    def __init__(self, pointer: Parameter, spec: dict[str, Any]) -> None:
        self.pointer = pointer
        self.spec = spec["descriptors"][pointer.name]
        array = spec["arrays"].get(pointer.name, {}) | stated_shapes(spec)[pointer.name]
        self.shape = [each["value"] for each in array.get("shape", [])]
        self.strides = [each["value"] for each in array.get("strides", [])] or [
            product(self.shape[i + 1 :]) for i in range(len(self.shape))
        ]
        self.pads_with_nan = self.spec["padding"]["value"] == "nan"
        rank = len(self.spec["block"])
        if len(self.shape) != rank or len(self.strides) != rank:
            raise ManifestError(
                f"the descriptor '{pointer.name}' has a block of {rank} dimensions, so it needs a "
                "`shape` of as many, here or in the `arrays` of its `call`",
                self.spec["block"][0],
            )

    def requirements(self) -> list[str]:
        """The hardware's, which Triton asks for on every device."""
        elements = 16 // self.pointer.element_size
        multiples = [f"{product([each])} % {elements} == 0" for each in self.strides[:-1]]
        contiguous = [f"{product(self.strides[-1:])} == 1"] if self.strides[-1] != "1" else []
        return [self.pointer.alignment_condition, *multiples, *contiguous]

    def type(self, kernel: Kernel, values: dict[str, Any]) -> str:
        names = {**kernel.function.fn.__globals__, **values}
        block = [int(evaluate(each, names)) for each in self.spec["block"]]
        element = self.pointer.type[1:]
        if not kernel.function.is_gluon():
            return f"tensordesc<{element}{block}>"
        from triton.experimental.gluon.language import NVMMASharedLayout

        if self.spec["layout"]["value"]:
            layout = evaluate(self.spec["layout"], names)
        else:
            layout = NVMMASharedLayout.get_default_for(
                block, tl.dtype(DTYPES.get(element, element))
            )
        return f"tensordesc<{element}{block},{layout!r}>"

    def add_to(self, arguments: Arguments, metadata: dict[str, Any] | None) -> None:
        """Without metadata the device has no tensor maps, and the code takes plain numbers."""
        if metadata is None:
            arguments.add(Source.PARAMETER, self.pointer.position, 8)
            arguments.add_values(self.shape + self.strides, 8)
            rounding = ["0"] if hasattr(TensorDescriptor, "round_f32_to_tf32") else []
            arguments.add_values([str(int(self.pads_with_nan)), *rounding], 1)
        else:
            self._add_tensor_map(arguments, metadata)
        arguments.add_values(self.shape, 4)
        arguments.add_values(self.strides, 8)

    def _add_tensor_map(self, arguments: Arguments, metadata: dict[str, Any]) -> None:
        if metadata["fp4_padded"]:
            raise ManifestError(f"'{self.pointer.name}' is of padded fp4, which is not supported")
        arguments.add(Source.TENSOR_MAP, len(arguments.tensor_maps), 128)
        arguments.tensor_maps.append(
            {
                "first_value": len(arguments.values),
                "rank": len(self.shape),
                "type": TMA_DTYPE_DEVICE_TO_HOST[metadata["elem_type"]],
                "swizzle": metadata["swizzle"],
                "fill": int(self.pads_with_nan),
            }
        )
        strides = [product([each, str(metadata["elem_size"])]) for each in self.strides]
        last = [product([f"{n} - 1", s]) for n, s in zip(self.shape, strides, strict=True)]
        arguments.values += [self.pointer.name, " + ".join([*last, "1"])]
        for each in (self.shape, strides, metadata["block_size"]):
            arguments.values += [str(item) for item in reversed(each)]


DTYPES = {
    f"{sign}{bits}": f"{name}{bits}"
    for sign, name in (("i", "int"), ("u", "uint"))
    for bits in (8, 16, 32, 64)
}


def descriptors_of(parameters: list[Parameter], spec: dict[str, Any]) -> dict[str, Descriptor]:
    """By the function's names for them."""
    pointers = {each.name: each for each in parameters if each.is_pointer}
    for name, each in spec["descriptors"].items():
        if name not in pointers:
            message = f"'{name}' is no pointer of the signature. Those are: {', '.join(pointers)}"
            raise ManifestError(message, each["block"][0])
    return {pointers[n].own_name: Descriptor(pointers[n], spec) for n in spec["descriptors"]}
