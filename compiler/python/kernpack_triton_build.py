"""Builds the variants of one unit for one architecture."""

import hashlib
from pathlib import Path
from typing import Any

from triton.backends.nvidia.compiler import get_ptxas
from triton.compiler.errors import CompilationError

from kernpack_triton_compiler import BackEndError, Code, Compiler
from kernpack_triton_descriptors import descriptors_of
from kernpack_triton_hints import Hints, hints_for
from kernpack_triton_kernel import Kernel, ManifestError, describe, files_read, kernels_in, load
from kernpack_triton_parameters import match
from kernpack_triton_values import outcomes_for, stated_values, with_configuration


def _ladder(
    compiler: Compiler, values: dict[str, Any], ladder: list[Hints]
) -> list[tuple[Hints, Code]]:
    """Hints that change nothing in the code get no specialization."""
    built: list[tuple[Hints, Code]] = []
    for hints in ladder:
        try:
            code = compiler.compile(values, hints)
        except CompilationError:
            # A constant 1 is no tensor, and a function that never gets one need not know that.
            if not hints.one:
                raise
            hints = Hints(hints.aligned)
            code = compiler.compile(values, hints)
        while built and built[-1][1] == code and built[-1][0].implies(hints):
            built.pop()
        built.append((hints, code))
    return built


def _outcome(
    compiler: Compiler, values: dict[str, Any], ladder: list[Hints]
) -> tuple[dict[str, Any], list[tuple[Hints, Code]]]:
    """A function that does not expect None gets the null pointer, as C++ would."""
    try:
        built = _ladder(compiler, values, ladder)
    except CompilationError:
        passed = {each.own_name for each in compiler.parameters}
        if not passed & values.keys():
            raise
        values = {name: value for name, value in values.items() if name not in passed}
        built = _ladder(compiler, values, ladder)
    compiler.check_const(values)
    return values, built


def _host_code(kernel: Kernel) -> list[str]:
    if kernel.function.pre_run_hooks or any(each.pre_hook for each in kernel.configs):
        return [f"the `pre_hook` of the function at {kernel.place} is Python, and will not run"]
    return []


def _variant(kernel: Kernel, variant: dict[str, Any], job: dict[str, Any]) -> dict[str, Any]:
    spec = variant["triton"]
    stated = job["options"] | stated_values(kernel, spec)
    values = with_configuration(kernel, stated)
    parameters = match(kernel, variant, values)
    descriptors = descriptors_of(parameters, spec)
    ladder = hints_for(kernel, parameters, spec)
    compiler = Compiler(kernel, parameters, descriptors, job["ptxas_flags"])
    requirements = ladder[-1].conditions(parameters)
    requirements += [text for each in descriptors.values() for text in each.requirements()]

    specializations: list[dict[str, Any]] = []
    for conditions, known in outcomes_for(kernel, values, stated, parameters):
        try:
            known, built = _outcome(compiler, known, ladder)
        except CompilationError as error:
            chosen = [f"{name}={known[name]}" for name in kernel.heuristics if name not in stated]
            where = f" (where its heuristics give {', '.join(chosen)})" if chosen else ""
            first, *rest = describe(error, job["source"]).split("\n")
            raise ManifestError("\n".join([first + where, *rest])) from None
        present = [each for each in parameters if each.own_name not in known]
        for hints, code in built:
            own = [each for each in hints.conditions(present) if each not in requirements]
            path = Path(job["folder"], hashlib.sha256(code.cubin).hexdigest())
            path.write_bytes(code.cubin)
            specializations.append(
                {"cubin": str(path), "conditions": conditions + own, **code.launch}
            )
    return {
        "names": [each.name for each in parameters],
        "requirements": list(dict.fromkeys(requirements)),
        "specializations": specializations,
        "warnings": _host_code(kernel),
    }


def build(job: dict[str, Any]) -> dict[str, Any]:
    """After an error the result has the variants before the one at fault."""
    variants: list[dict[str, Any]] = []
    result: dict[str, Any] = {"variants": variants}
    try:
        kernels = kernels_in(load(job))
        for variant in job["variants"]:
            name = variant["entry"]["value"]
            if name not in kernels:
                return result | {"kernels": list(kernels)}
            variants.append(_variant(kernels[name], variant, job))
    except ManifestError as error:
        return result | {"error": str(error), "at": error.at}
    except BackEndError as error:
        return result | {"error": str(error), "at": None}
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
        return result | {"error": describe(error, job["source"]), "at": None}
    return result | {
        "dependencies": sorted(files_read()),
        "assembler": get_ptxas(job["device"]["capability"]).version,
    }
