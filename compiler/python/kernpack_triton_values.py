"""The constexpr values and options of a variant: the manifest's, and then the decorators'."""

from typing import Any

import triton.language as tl

from kernpack_triton_heuristics import (
    Answers,
    Integer,
    Opaque,
    Outcome,
    UntraceableError,
    outcomes_of,
    settled,
)
from kernpack_triton_kernel import Kernel, ManifestError, Text
from kernpack_triton_parameters import Parameter

MOST_OUTCOMES = 16
_YAML_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
WORDS = {
    spelling: value
    for word, value in {**_YAML_WORDS, "null": None, "~": None}.items()
    for spelling in (word, word.title(), word.upper())
} | {"None": None}


def evaluate(text: Text, names: dict[str, Any]) -> Any:
    try:
        return eval(text["value"], {"tl": tl, **names})
    except Exception as error:  # noqa: BLE001 - the user's code may raise anything
        message = f"cannot evaluate '{text['value']}': {type(error).__name__}: {error}"
        raise ManifestError(message, text) from None


def constant_of(text: Text, names: dict[str, Any]) -> Any:
    """A word is a string, even beside a function of that name, as in `ACTIVATION == "relu"`."""
    word: str = text["value"]
    if word in WORDS:
        return WORDS[word]
    if word and not word.isidentifier():
        return evaluate(text, names)
    if isinstance(names.get(word), int | float | tl.constexpr | tl.dtype):
        raise ManifestError(f"write ({word}) for the source's value, or ('{word}') for text", text)
    return word


def stated_values(kernel: Kernel, spec: dict[str, Any]) -> dict[str, Any]:
    """As in a launch from Python, a name may be both a parameter and an option."""
    function = kernel.function
    values = {}
    for name, text in {**spec["options"], **spec["constexprs"]}.items():
        if name in function.arg_names or name not in spec["constexprs"]:
            values[name] = constant_of(text, function.fn.__globals__)
        elif name not in spec["inherited"]:
            valid = ", ".join(each.name for each in function.params if each.is_constexpr)
            raise ManifestError(
                f"'{name}' is no parameter of the function at {kernel.place}. "
                f"Its constexpr ones are: {valid or 'none'}",
                text,
            )
    return values


def with_configuration(kernel: Kernel, stated: dict[str, Any]) -> dict[str, Any]:
    """Adds what `@triton.autotune` leaves in no doubt. The grid may depend on any constexpr."""
    configs = [each.all_kwargs() for each in kernel.configs]
    agreeing = [
        each for each in configs if all(each.get(k, value) == value for k, value in stated.items())
    ]
    values = dict(agreeing[0]) if agreeing else {}
    for name in kernel.function.arg_names:
        choices = [each.get(name) for each in agreeing or configs]
        if name in stated or not any(name in each for each in agreeing or configs):
            continue
        if any(each != choices[0] for each in choices):
            raise ManifestError(
                f"@triton.autotune has several values for '{name}', so `constexpr` must give it. "
                "`kernpack init` writes the configurations as an axis"
            )
        values[name] = choices[0]
    return {**values, **stated}


def outcomes_for(
    kernel: Kernel, values: dict[str, Any], stated: dict[str, Any], parameters: list[Parameter]
) -> list[Outcome]:
    """For each kind of call: the values, with its heuristics' results and None for null arrays."""
    heuristics = {name: run for name, run in kernel.heuristics.items() if name not in stated}

    def run(answers: Answers) -> dict[str, Any]:
        known = dict(values)
        arguments: dict[str, Any] = {}
        for each in parameters:
            if each.optional and answers[f"{each.name} == 0"]:
                known[each.own_name] = None
            elif each.is_integer or each.type == "u1":
                arguments[each.own_name] = Integer(each.name, answers, each.type == "u1")
            else:
                arguments[each.own_name] = Opaque(each.own_name)
        for name, heuristic in heuristics.items():
            try:
                known[name] = settled(heuristic({**arguments, **known}))
            except Exception as error:  # noqa: BLE001 - the user's code may raise anything
                raise ManifestError(
                    f"the heuristic for '{name}' cannot run ahead of time: {error}. Give it in "
                    "`constexpr`, and say in `requires` which calls each value suits"
                ) from None
        return known

    try:
        outcomes = outcomes_of(run)
    except UntraceableError:
        outcomes = []
    if not 0 < len(outcomes) <= MOST_OUTCOMES:
        causes = [*heuristics, *(each.name for each in parameters if each.optional)]
        raise ManifestError(
            f"its heuristics and optional arrays ({', '.join(causes)}) make more than "
            f"{MOST_OUTCOMES} kinds of call. Give some in `constexpr`, and say in `requires` which "
            "calls each value suits"
        )
    return outcomes
