"""The conditions that stand for a heuristic give what the heuristic itself does."""

import itertools
import operator
import re

import pytest

triton = pytest.importorskip("triton")


@pytest.fixture
def heuristics(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "compiler/python")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    import kernpack_triton_heuristics

    return kernpack_triton_heuristics


class CInteger(int):
    """Its remainder has the sign of the dividend."""

    def __mod__(self, other):
        rest = abs(self) % abs(other)
        return rest if self >= 0 else -rest


def holds(condition, n, m):
    names = {"n": CInteger(n), "m": CInteger(m), "ceil_div": lambda a, b: -(-a // b), "C": CInteger}
    return eval(re.sub(r"(?<!ceil_div)\(", "C(", condition), names)


@pytest.mark.parametrize(
    "heuristic",
    [
        lambda n, m: n % 4 == 0 and m != 3,
        lambda n, m: not n % 3,
        lambda n, m: n % 3 == 1 or (n - 5) // 2 > m,
        lambda n, m: (n > 1) & (m <= 2) | (7 - n == m),
        lambda n, m: 2 if n * m >= 12 else 4 * int(m < 0),
        lambda n, m: triton.cdiv(n, 4) * 4 == n,
        lambda n, m: min(8, triton.next_power_of_2(max(n, 1))),
        lambda n, m: m != 0 and 17 % m == n >> 1,
    ],
)
def test_the_first_outcome_that_holds_is_pythons(heuristics, heuristic):
    def run(answers):
        stand_ins = [heuristics.Integer(name, answers) for name in "nm"]
        return {"value": heuristics.settled(heuristic(*stand_ins))}

    outcomes = heuristics.outcomes_of(run)
    for n, m in itertools.product(range(-9, 20), range(-4, 6)):
        taken = next(result for tests, result in outcomes if all(holds(t, n, m) for t in tests))
        assert taken["value"] == heuristic(n, m), (n, m)


def test_an_array_may_be_compared_with_none_alone(heuristics):
    array = heuristics.Opaque("x")
    assert operator.ne(array, None) and not operator.eq(array, None)
    for compare in (operator.eq, operator.ne):
        with pytest.raises(heuristics.UntraceableError):
            compare(array, 0)


@pytest.mark.parametrize("heuristic", [lambda n: n + 1, lambda n: n * 0.5 > 1, lambda n: [0, 1][n]])
def test_what_cannot_be_tested_at_launch_is_refused(heuristics, heuristic):
    with pytest.raises(heuristics.UntraceableError):
        heuristics.outcomes_of(
            lambda answers: heuristics.settled(heuristic(heuristics.Integer("n", answers)))
        )
