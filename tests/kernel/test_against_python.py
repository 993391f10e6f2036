"""Random loops and programmes, against Python's own reading of the same text.

The ranges may be empty or depend on outer indices, and the lets reuse the names around their calls.
A real kind is read as a grid, to which the kernel's own minimiser is added.
"""

import random
from contextlib import suppress
from fractions import Fraction as F

import pytest

from tests.backends.test_meaning import DISCOUNTED
from tests.support import claim, evaluated
from theorycheck.core.errors import Undefined
from theorycheck.mdp.instance import Instance

GRID = [F(k, 6) for k in range(-12, 13)]
SETS = ["range(3)", "States", "range(1, 3)", "range(S - 2)", "range(S - 1)", "range(-1, 2)"]
CASES, DEPTH = 40, 3


class Writer:
    """Writes terms in x that are convex if `curve` is 1, concave if it is -1, and else affine."""

    def __init__(self, seed):
        self.random, self.lets = random.Random(seed), {}

    def pick(self, *options):
        return self.random.choice(options)

    def constant(self, indices):
        return self.pick("1", "2", "(-1)", "(S - 2)", *indices, *(f"(1 - {i})" for i in indices))

    def condition(self, indices):
        return f"{self.constant(indices)} {self.pick('<', '>=', '!=')} {self.constant(indices)}"

    def loop(self, indices):
        index = self.pick("i", "j", "k")
        outer = [i for i in indices if i != index]
        over = self.pick(*SETS, *(f"range({i}, {i} + 2)" for i in outer))
        guard = self.pick("", "", f" if {self.condition([*outer, index])}")
        return f"for {index} in {over}{guard}", [*outer, index]

    def term(self, depth, curve, indices):
        def part(curve=curve, indices=indices):
            return self.term(depth - 1, curve, indices)

        if depth == 0:
            return f"({self.constant(indices)} * x + {self.constant(indices)})"
        extreme, (loop, inside) = "max" if curve > 0 else "min", self.loop(indices)
        match self.pick("-", "if", "sum", "let", *(["loop", "pair", "abs"] if curve else [])):
            case "-":
                return f"({part()} - {part(-curve)})"
            case "if":
                return f"({part()} if {self.condition(indices)} else {part()})"
            case "sum":
                return f"sum({part(indices=inside)} {loop})"
            case "let":
                body = part(indices=["k"])
                self.lets[name := f"f{len(self.lets)}"] = body
                return f"{name}(x, {self.constant(indices)})"
            case "loop":
                return f"{extreme}({part(indices=inside)} {loop})"
            case "pair":
                return f"{extreme}({part()}, {part()})"
        return f"({curve} * abs({part(0)}))"

    def by_kernel(self, text):
        lets = [f"{name}(x, k) = {body}" for name, body in self.lets.items()]
        with suppress(Undefined):
            return F(str(evaluated(claim("S >= 1", let=lets).read(text), Instance(DISCOUNTED, {}))))

    def by_python(self, text, reals=()):
        names = {"S": 2, "States": range(2), "Real": reals}
        for name, body in self.lets.items():
            names[name] = eval(f"lambda x, k: {body}", names)
        with suppress(ValueError):  # the max or the min of nothing
            return eval(text, names)


def test_a_term_has_the_value_that_python_gives_it():
    for seed in range(CASES):
        writer = Writer(seed)
        text = f"sum({writer.term(DEPTH, 1, [])} for x in range(-1, 2))"
        assert writer.by_kernel(text) == writer.by_python(text), (text, writer.lets)


@pytest.mark.parametrize(("op", "curve"), [("min", 1), ("max", -1)])
def test_an_optimum_is_attained_and_no_point_of_a_grid_is_better(op, curve):
    attained = 0
    for seed in range(CASES):
        writer = Writer(seed)
        loop, inside = writer.loop([])
        feasible = f"-2 <= x <= 2 and all({writer.term(1, 1, inside)} <= 2 {loop})"
        text = f"{op}({writer.term(DEPTH, curve, [])} for x in Real if {feasible})"
        found = writer.by_kernel(text)
        reals = GRID if found is None else [*GRID, writer.by_kernel(f"arg{text}")]
        assert found == writer.by_python(text, reals), (text, writer.lets)
        attained += found is not None
    assert attained > CASES / 2
