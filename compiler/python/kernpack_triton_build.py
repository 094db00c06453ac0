"""Builds the variants of one unit for one architecture."""

import hashlib
from pathlib import Path
from typing import Any

from kernpack_triton_compiler import BackEndError, Code, Compiler
from kernpack_triton_descriptors import descriptors_of
from kernpack_triton_hints import Hints, hints_for
from kernpack_triton_kernel import Kernel, ManifestError, describe, files_read, kernels_in, load
from kernpack_triton_parameters import match
from kernpack_triton_values import outcomes_for, stated_values, with_configuration
from triton.backends.nvidia.compiler import get_ptxas
from triton.compiler.errors import CompilationError


def _ladder(
    compiler: Compiler, values: dict[str, Any], ladder: list[Hints]
) -> list[tuple[Hints, Code]]:
    """Hints that change nothing in the code get no specialization."""
    built: list[tuple[Hints, Code]] = []
    for hints in ladder:
        code = compiler.compile(values, hints)
        while built and built[-1][1] == code and built[-1][0].implies(hints):
            built.pop()
        built.append((hints, code))
    return built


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
            built = _ladder(compiler, known, ladder)
        except CompilationError:
            # The function does not expect None, so it gets the null pointer, as C++ would.
            passed = {each.own_name for each in parameters}
            if not passed & known.keys():
                raise
            known = {name: value for name, value in known.items() if name not in passed}
            built = _ladder(compiler, known, ladder)
        compiler.check_const(known)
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
    except (Exception, SystemExit) as error:
        return result | {"error": describe(error, job["source"]), "at": None}
    return result | {
        "dependencies": sorted(files_read()),
        "assembler": get_ptxas(job["device"]["capability"]).version,
    }
