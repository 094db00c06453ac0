"""Makes a plain Python function of a kernel's call, which is the cheapest thing to call."""

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol, cast

from kernpack import _native
from kernpack._kernels import Kernel
from kernpack._signatures import (
    help_text,
    parameter_list,
    parameters_of,
    python_name,
    result_annotation,
)


class CallChoice(SimpleNamespace):
    """What a call would launch, and why. With a zero in its grid it launches nothing."""

    kernel: Kernel
    values: dict[str, str]
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_memory: int
    cluster: tuple[int, int, int] | None
    cooperative: bool
    programmatic: bool
    reason: str


class Call(Protocol):
    """A kernel that launches itself. `help()` shows its parameters."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...

    def choice(self, *arguments: Any, **keywords: Any) -> CallChoice:
        """Takes the same arguments, and launches nothing."""


# Until a program imports PyTorch's compiler, all that an eager call pays for it is one look-up.
# After that, `torch.compiler.is_compiling()` would cost a quarter of a microsecond.
_TEMPLATE = """
def make(_kernpack_call, _kernpack_choice):
    def _kernpack_function({parameters}):
        if (
            "torch._dynamo" in _kernpack_modules
            and _kernpack_modules["torch.compiler"].is_dynamo_compiling()
        ):
            return _kernpack_trace(_kernpack_function, ({values}))
        return _kernpack_call({values})
    def choice({parameters}):
        return _kernpack_choice(({values}))
    return _kernpack_function, choice
"""

_kernpack_modules = sys.modules


def _kernpack_trace(function: Callable[..., Any], values: tuple[Any, ...]) -> Any:
    from kernpack import _torch

    return _torch.trace(function, values)


def make_call(package: str, kernel: str, native: _native.Function) -> Call:
    description = native.describe()
    parameters = parameters_of(description)
    # A package is a file from anywhere, and these names become source.
    if not all(each.name.isidentifier() for each in parameters):
        raise ValueError(f"kernel '{kernel}' has a parameter or an axis that is no identifier")
    source = _TEMPLATE.format(
        parameters=parameter_list(parameters, annotated=False),
        values="".join(f"{each.name}, " for each in parameters),
    )

    def choose(values: tuple[object, ...]) -> CallChoice:
        chosen, fields = native.choice(values)
        return CallChoice(kernel=Kernel(chosen), **fields)

    scope: dict[str, Any] = {}
    code = compile(source, f"<kernel {package}.{kernel}>", "exec")
    exec(code, globals(), scope)  # noqa: S102 - only checked names and numbers are in it
    function, choice = scope["make"](native.call, choose)
    function.__name__ = function.__qualname__ = python_name(kernel)
    function.__code__ = function.__code__.replace(co_name=function.__name__)
    function.__module__ = package
    function.__doc__ = help_text(package, kernel, description)
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    function.__annotations__["return"] = result_annotation(description)
    function.choice = choice
    function._native = native
    return cast(Call, function)
