"""Runs Triton's compiler on one specialization, and reads how its result is launched."""

import contextlib
import io
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir
from triton.compiler import ASTSource, make_backend
from triton.compiler.errors import CompilationError
from triton.experimental.gluon._runtime import GluonASTSource

from kernpack_triton_descriptors import Arguments, Descriptor, Source
from kernpack_triton_hints import Hints
from kernpack_triton_kernel import Kernel, ManifestError
from kernpack_triton_parameters import Parameter

TENSOR_MEMORY_COLUMNS = 512


class BackEndError(Exception):
    """From a pass or from the assembler. Its text has the Python line, if they name one."""


@dataclass
class Code:
    cubin: bytes
    launch: dict[str, Any]


def _assemblers_errors(text: str) -> list[str]:
    """Each at the Python line that the PTX, which Triton leaves behind, names last before it."""
    errors = []
    for path, line, cause in re.findall(r"ptxas\S* (.+), line (\d+); \w+ *: (.*)", text):
        before = Path(path).read_text("utf-8").splitlines()[: int(line)]
        places = re.findall(r"\.loc\s.*// (.+?:\d+)", "\n".join(before))
        errors.append(f"{places[-1]}: ptxas: {cause}" if places else f"ptxas: {cause}")
    return errors or re.findall(r"ptxas\S* (?:fatal|error) *: .*", text)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """A pass that fails prints the whole module around its one line of error, and so does ptxas."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        printed, saved = io.StringIO(), os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            with contextlib.redirect_stdout(printed):
                yield
        except CompilationError:
            raise
        except Exception as error:
            log.seek(0)
            reported = _assemblers_errors(str(error)) or re.findall(r".*: error: .*", log.read())
            if not reported:
                raise
            raise BackEndError("\n".join(reported[:4])) from None
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        log.seek(0)
        print(printed.getvalue() + log.read(), end="")


def _parameter_sizes(ptx: str) -> list[int]:
    head = re.search(r"\.entry \w+\(([^)]*)\)", ptx)
    declared = re.findall(r"\.[bfsu](\d+) [^,\[]*(?:\[(\d+)\])?", head[1] if head else "")
    return [max(int(bits) // 8, 1) * int(length or 1) for bits, length in declared]


@dataclass
class Compiler:
    """For one variant."""

    kernel: Kernel
    parameters: list[Parameter]
    descriptors: dict[str, Descriptor]
    ptxas_flags: list[str]

    def __post_init__(self) -> None:
        self.target = triton.runtime.driver.active.get_current_target()
        self.backend = make_backend(self.target)
        # Every specialization must have the same symbol.
        self.kernel.function._repr = None

    def _source(self, values: dict[str, Any], hints: Hints, with_const: bool = False) -> Any:
        function = self.kernel.function
        constants = {name: values[name] for name in function.arg_names if name in values}
        signature = dict.fromkeys(function.arg_names, "constexpr")
        attributes = {}
        for each in self.parameters:
            position = function.arg_names.index(each.own_name)
            if each.name in hints.one:
                constants[each.own_name] = 1
            if each.own_name in constants:
                continue
            signature[each.own_name] = each.type
            if each.own_name in self.descriptors:
                signature[each.own_name] = self.descriptors[each.own_name].type(self.kernel, values)
            elif function.params[position].is_const or (with_const and each.is_const):
                signature[each.own_name] = each.type.replace("*", "*k")
            if each.name in hints.aligned:
                attributes[(position,)] = self.backend.parse_attr("D")
        kind = GluonASTSource if function.is_gluon() else ASTSource
        return kind(function, signature, constants, attributes)

    def _options(self, values: dict[str, Any]) -> dict[str, Any]:
        usual = vars(self.backend.parse_options({}))
        options = {name: value for name, value in values.items() if name in usual}
        flags = [*(usual["ptx_options"] or "").split(), *self.ptxas_flags]
        debug = options.get("debug") or self.kernel.function.debug or triton.knobs.runtime.debug
        return {**options, "debug": debug, "ptx_options": " ".join(flags)}

    def check_const(self, values: dict[str, Any]) -> None:
        """Triton makes a pointer const only if the function says so, so this is a run of its own."""
        if not any(each.is_const for each in self.parameters):
            return
        context = ir.context()
        ir.load_dialects(context)
        self.backend.load_dialects(context)
        options = self.backend.parse_options(self._options(values))
        code_generators = self.backend.get_codegen_implementation(options)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                self._source(values, Hints(), with_const=True).make_ir(
                    self.target, options, code_generators, self.backend.get_module_map(), context
                )
        except Exception as error:
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            if "store to a constant pointer" in str(cause):
                raise

    def compile(self, values: dict[str, Any], hints: Hints) -> Code:
        source = self._source(values, hints)
        with _quiet():
            compiled = triton.compile(source, self.target, self._options(values))
        metadata = compiled.metadata
        if (metadata.tmem_size or 0) > TENSOR_MEMORY_COLUMNS:
            raise ManifestError(
                f"it needs {metadata.tmem_size} columns of tensor memory, and a device has "
                f"{TENSOR_MEMORY_COLUMNS}. Leave it out with `exclude`"
            )
        arguments = Arguments()
        maps = iter(metadata.tensordesc_meta or [])
        for each in self.parameters:
            if source.signature[each.own_name].startswith("tensordesc"):
                self.descriptors[each.own_name].add_to(arguments, next(maps, None))
            elif source.signature[each.own_name] != "constexpr":
                arguments.add(Source.PARAMETER, each.position, each.size)
        arguments.add(Source.SCRATCH, 0, 8)
        arguments.add_values(["0"], 8)
        own_sizes = _parameter_sizes(compiled.asm["ptx"])
        if own_sizes != arguments.sizes or metadata.profile_scratch_size:
            raise ManifestError(
                f"Triton {triton.__version__} launches this kernel in a way that kernpack does not "
                f"know: its parameters have {own_sizes} bytes, and not {arguments.sizes}, or it is "
                "instrumented"
            )
        launch = {
            "symbol": metadata.name,
            "threads": 32 * metadata.num_warps,
            "shared_memory": metadata.shared,
            "cluster": metadata.num_ctas if metadata.num_ctas > 1 else 0,
            "cooperative": metadata.launch_cooperative_grid,
            "programmatic": metadata.launch_pdl,
            "scratch": metadata.global_scratch_size,
        }
        return Code(compiled.asm["cubin"], launch | vars(arguments))
