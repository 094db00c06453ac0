"""Compiles functions of a Python source to LLVM IR with numba-cuda, without a GPU.

kernpack-ir embeds this script and runs it in the user's interpreter. In the output folder it
leaves module.ll, module.1.ll, ... and `dependencies`; or `error`, a place and then a message.
"""

from __future__ import annotations

import argparse
import importlib
import inspect
import operator
import os
import re
import sys
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from kernpack_source import import_source, imported_project_files, is_project_file


class SourceError(Exception):
    """A fault in the user's source or signature."""

    def __init__(self, message: str, place: str | None = None) -> None:
        super().__init__(message)
        self.place = place


@dataclass(frozen=True)
class CType:
    """A scalar, by its name in Numba, under `depth` pointers."""

    scalar: str
    depth: int = 0

    @property
    def is_half(self) -> bool:
        return self == CType("float16")

    @property
    def llvm(self) -> str:
        if self.depth:
            return "ptr"
        named = {"float16": "half", "float32": "float", "float64": "double", "boolean": "i8"}
        return named.get(self.scalar) or re.sub("u?int", "i", self.scalar)

    @property
    def extension(self) -> str:
        """The attribute by which nvcc widens a narrow integer."""
        if self.llvm not in ("i8", "i16"):
            return ""
        return "signext" if self.scalar.startswith("int") else "zeroext"


SCALARS = {
    "void": "void",
    "bool": "boolean",
    "float": "float32",
    "double": "float64",
    "__half": "float16",
    "half": "float16",
    "size_t": "uint64",
    "uintptr_t": "uint64",
    "intptr_t": "int64",
    "ptrdiff_t": "int64",
    **{f"{u}int{bits}_t": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
}
INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
QUALIFIERS = {"const", "__restrict", "__restrict__"}


def parse_scalar(words: list[str]) -> str | None:
    if len(words) == 1 and words[0] in SCALARS:
        return SCALARS[words[0]]
    size = " ".join(sorted(word for word in words if word not in ("signed", "unsigned", "int")))
    bits = {"char": 8, "short": 16, "": 32, "long": 64, "long long": 64}.get(size)
    if not words or bits is None:
        return None
    return f"uint{bits}" if "unsigned" in words else f"int{bits}"


def parse_type(text: str) -> CType:
    """Parses a type and an optional name. A reference is passed as a pointer, so it is one."""
    tokens = re.findall(r"\w+|\S", re.sub(r"(::)?(cuda::)?\bstd::|^\s*::", "", text))
    tokens = [token for token in tokens if token not in QUALIFIERS]
    if (
        len(tokens) > 1
        and tokens[-1].isidentifier()
        and tokens[-1] not in {*INTEGER_WORDS, *SCALARS}
    ):
        tokens.pop()
    declarator = "".join(token for token in tokens if token in "*&")
    words = tokens[: len(tokens) - len(declarator)]
    scalar = parse_scalar(words) if re.fullmatch(r"\**&?", declarator) else None
    if scalar is None:
        raise SourceError(
            f"the type '{text.strip()}' cannot be passed to or from Python; use bool, an integer, "
            "float, double, __half, or a pointer or reference to one"
        )
    return CType(scalar, len(declarator))


def parse_signature(text: str) -> tuple[CType, list[CType]]:
    match = re.fullmatch(r"([^()]+)\((.*)\)\s*", text, re.DOTALL)
    if match is None:
        raise SourceError(f"the signature '{text}' is not like 'float(float, const int*)'")
    listed = [] if match[2].strip() in ("", "void") else re.split(r",(?![^<]*>)", match[2])
    parameters = [parse_type(parameter) for parameter in listed]
    if CType("void") in parameters:
        raise SourceError(f"the signature '{text}' has a void parameter")
    return parse_type(match[1]), parameters


def load_module(name: str) -> Any:
    """Untyped, since numba-cuda replaces the `numba.cuda` that Numba's type stubs describe."""
    return importlib.import_module(name)


def define_half_pointer() -> Any:
    """A pointer whose elements are stored as half and read and written as float32.

    numba-cuda computes with float16 by calling C++ that it compiles at launch time.
    """
    ir, types = load_module("llvmlite.ir"), load_module("numba.cuda.types")
    extending, models = load_module("numba.cuda.extending"), load_module("numba.cuda.models")

    half_pointer = type("HalfPointer", (types.Type,), {})

    def make_model(manager: Any, numba_type: Any) -> Any:
        return models.PrimitiveModel(manager, numba_type, ir.HalfType().as_pointer())

    def load(_: Any, pointer: Any, index: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return builder.fpext(builder.load(builder.gep(values[0], [values[1]])), ir.FloatType())

        return types.float32(pointer, types.intp), emit

    def store(_: Any, pointer: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            address = builder.gep(values[0], [values[1]])
            builder.store(builder.fptrunc(values[2], ir.HalfType()), address)
            return context.get_dummy_value()

        real = value if value == types.float64 else types.float32
        return types.void(pointer, types.intp, real), emit

    load_half, store_half = extending.intrinsic(load), extending.intrinsic(store)

    def get_item(pointer, index):  # type: ignore[no-untyped-def]  # Numba compares annotations
        if isinstance(pointer, half_pointer):
            return lambda pointer, index: load_half(pointer, index)
        return None

    def set_item(pointer, index, value):  # type: ignore[no-untyped-def]
        if isinstance(pointer, half_pointer):
            return lambda pointer, index, value: store_half(pointer, index, value)
        return None

    models.register_model(half_pointer)(make_model)
    extending.overload(operator.getitem)(get_item)
    extending.overload(operator.setitem)(set_item)
    return half_pointer("half*")


def declare_void_as_void() -> None:
    """Numba's C convention has a void function return a pointer, unlike the C++ that defines it."""
    ir, types = load_module("llvmlite.ir"), load_module("numba.cuda.types")
    convention = load_module("numba.cuda.core.callconv").CUDACABICallConv
    result_type, call = convention.get_return_type, convention.call_function

    def get_return_type(self: Any, result: Any) -> Any:
        return ir.VoidType() if result == types.void else result_type(self, result)

    def call_function(self: Any, builder: Any, callee: Any, result: Any, *rest: Any) -> Any:
        status, value = call(self, builder, callee, result, *rest)
        return status, self.context.get_dummy_value() if result == types.void else value

    convention.get_return_type = get_return_type
    convention.call_function = call_function


class Numba:
    """numba-cuda, set up to compile for one architecture."""

    def __init__(self, options: argparse.Namespace) -> None:
        os.environ["NUMBA_ENABLE_CUDASIM"] = "0"
        os.environ["NUMBA_COLOR_SCHEME"] = "no_color"
        if importlib.util.find_spec("numba_cuda") is None:
            raise SourceError(
                f"Python sources need numba-cuda; install it with "
                f"`{sys.executable} -m pip install numba-cuda`"
            )
        self.compiler = load_module("numba.cuda.compiler")
        self.types = load_module("numba.cuda.types")
        self.options = options
        self.capability = divmod(options.arch, 10)
        self.half_pointer = define_half_pointer()
        declare_void_as_void()
        # A call to another @cuda.jit function asks the present GPU what to compile it for.
        device = SimpleNamespace(compute_capability=self.capability)
        load_module("numba.cuda.dispatcher").get_current_device = lambda: device

    def type_of(self, c_type: CType) -> Any:
        if c_type.is_half:
            return self.types.float32
        if c_type == CType("float16", 1):
            return self.half_pointer
        if c_type == CType("void", 1):
            return self.types.voidptr
        if c_type.depth:
            return self.types.CPointer(self.type_of(CType(c_type.scalar, c_type.depth - 1)))
        return getattr(self.types, c_type.scalar)

    def compile(self, function: Any, result: CType, parameters: list[CType]) -> Any:
        """Compiles in Numba's own convention, which, unlike its C one, reports exceptions."""
        declared = getattr(function, "targetoptions", {})
        is_optimised = not self.options.debug
        return self.compiler.compile_cuda(
            getattr(function, "py_func", function),
            self.type_of(result),
            tuple(self.type_of(parameter) for parameter in parameters),
            debug=self.options.debug,
            lineinfo=self.options.lineinfo and is_optimised,
            fastmath=bool(declared.get("fastmath")),
            nvvm_options={"opt": 3 if is_optimised else 0},
            cc=self.capability,
        )


def entry_point(name: str, symbol: str, result: CType, parameters: list[CType]) -> str:
    """IR for a function with the C signature that calls Numba's, and traps if that raises."""
    head = ", ".join(f"{p.llvm} {p.extension} %p{i}" for i, p in enumerate(parameters))
    widen = [f"%w{i} = fpext half %p{i} to float" for i, p in enumerate(parameters) if p.is_half]
    arguments = ["ptr %result"] + [
        f"float %w{i}" if p.is_half else f"{p.llvm} %p{i}" for i, p in enumerate(parameters)
    ]
    if result == CType("void"):
        finish = "ret void"
    elif result.is_half:
        finish = "%w = load float, ptr %result\n%r = fptrunc float %w to half\nret half %r"
    else:
        finish = f"%r = load {result.llvm}, ptr %result\nret {result.llvm} %r"
    newline = "\n"
    # The statuses 0 and -2 are a returned value and a returned None.
    return f"""
        declare void @llvm.trap()
        declare i32 @"{symbol}"({", ".join(argument.split()[0] for argument in arguments)})
        define {result.extension} {result.llvm} @"{name}"({head}) {{
          %result = alloca i64, align 8
          {newline.join(widen)}
          %status = call i32 @"{symbol}"({", ".join(arguments)})
          switch i32 %status, label %raised [i32 0, label %done i32 -2, label %done]
        raised:
          call void @llvm.trap()
          unreachable
        done:
          {finish}
        }}"""


def find_function(module: ModuleType, name: str, parameter_count: int) -> Any:
    functions = {
        key: value
        for key, value in vars(module).items()
        if inspect.isfunction(value) or inspect.isfunction(getattr(value, "py_func", None))
    }
    if type(getattr(module, name, None)).__module__.startswith("triton."):
        raise SourceError(f"'{name}' is Triton's; give its kernel `language: triton`")
    if name not in functions:
        listed = ", ".join(sorted(functions)) or "none"
        raise SourceError(f"no function '{name}' is defined; the functions are: {listed}")
    code = getattr(functions[name], "py_func", functions[name]).__code__
    if code.co_argcount != parameter_count:
        raise SourceError(
            f"'{name}' takes {code.co_argcount} parameters, "
            f"but its signature has {parameter_count}",
            f"{code.co_filename}:{code.co_firstlineno}",
        )
    return functions[name]


def compile_source(options: argparse.Namespace) -> None:
    result, parameters = parse_signature(options.signature)
    source = Path(os.path.abspath(options.source))
    if not source.is_file():
        raise SourceError("cannot read it: there is no such file")
    numba = Numba(options)
    module = import_source(source)
    texts: list[str] = []
    for name in dict.fromkeys(options.name):
        compiled = numba.compile(find_function(module, name, len(parameters)), result, parameters)
        if getattr(compiled.library, "_linking_files", None):
            raise SourceError(
                f"'{name}' needs code that numba-cuda links at launch time, as float16, bfloat16 "
                "and `link=` do; compute in float32, and call C++ through a slot"
            )
        texts.append(entry_point(name, compiled.fndesc.llvm_func_name, result, parameters))
        # Numba only declares the atomics that LLVM 7 lacks, until this defines them.
        modules = map(
            load_module("numba.cuda.cudadrv.nvvm").llvm_replace, compiled.library.llvm_strs
        )
        texts += sorted(set(modules) - set(texts))
    for index, text in enumerate(texts):
        (options.output / (f"module.{index}.ll" if index else "module.ll")).write_text(
            text, "utf-8"
        )
    listed = [options.source, *sorted(imported_project_files() - {str(source)})]
    (options.output / "dependencies").write_text("\n".join(listed), "utf-8")


def describe(error: BaseException, source: str) -> tuple[str, str]:
    """The innermost place in the user's code that `error` concerns, and its message."""
    if isinstance(error, SourceError):
        return error.place or source, str(error)
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}", f"SyntaxError: {error.msg}"
    message = re.sub(r"^Failed in .*pipeline.*\n", "", str(error), flags=re.MULTILINE).strip()
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    # Numba's errors carry the place in their text, innermost first.
    quoted = re.findall(r'File "(.+)", line (\d+)', message)
    for file, line in [*quoted, *reversed(places)]:
        if is_project_file(file):
            return f"{os.path.abspath(file)}:{line}", f"{type(error).__name__}: {message}"
    return source, f"{type(error).__name__}: {message}"


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--source", required=True)
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--signature", required=True)
    parser.add_argument("--arch", required=True, type=int)
    parser.add_argument("--name", required=True, action="append")
    parser.add_argument("--debug", action="store_true")
    parser.add_argument("--lineinfo", action="store_true")
    options = parser.parse_args()
    # A build leaves nothing beside its sources, and numba-cuda's advice is about launching.
    sys.dont_write_bytecode = True
    warnings.filterwarnings("ignore", module="numba")
    try:
        compile_source(options)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
        (options.output / "error").write_text("\n".join(describe(error, options.source)), "utf-8")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
