"""The prover's view of a claim is true of real instances: term by term, and clause by clause.

A wrong rule shows here at once, long before it happens to complete a wrong proof.
"""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from benchmarks.claims import CLAIMS
from tests.prover.claims import PROVABLE, random_open_statement, random_statement
from tests.prover.meanings import AXES, Meanings, Unknown, lifted
from theorycheck.backends.exact import interpreter
from theorycheck.backends.layout import Layout
from theorycheck.core import arithmetic
from theorycheck.core.arithmetic.work import SECOND, metered
from theorycheck.core.errors import TooMuchWork, Undecided, Undefined
from theorycheck.core.kinds import KINDS, Domain
from theorycheck.core.terms import Compare, Term
from theorycheck.core.types import MDP_AXES, POSITIONS
from theorycheck.kernel.counterexamples import refined
from theorycheck.kernel.proofs import cases
from theorycheck.kernel.proofs.algebra import Obstacle
from theorycheck.kernel.proofs.clauses import GOAL
from theorycheck.kernel.proofs.facts import FACTS, Fact
from theorycheck.kernel.proofs.frames import pools_of
from theorycheck.kernel.proofs.reading import STOCHASTIC_SETTINGS, reached
from theorycheck.kernel.proofs.translate import Translation, own_model
from theorycheck.library import read
from theorycheck.prover.contexts import Context
from theorycheck.prover.environment import Environment
from theorycheck.prover.grounding import Grounding
from theorycheck.prover.size_free import ROUNDS
from theorycheck.prover.triggers import written_triggers
from theorycheck.syntax.claim import Statement

TOLERANCE = 1e-7


def exact_instance(claim, rng):
    """Small fractions, with zeros, one-hot rows and sizes of 1 all common."""
    layout, arrays = Layout(claim), {}
    sizes = {dim: int(rng.integers(1, 4)) for dim in (*MDP_AXES, *claim.sets)} | {POSITIONS: 12}
    for name, slot in layout.slots.items():
        ranges = {dim: int(dim.length.value) for dim in slot.axes if dim.length}
        shape = (1, *slot.shape(sizes | ranges))
        top = rng.integers(1, 97, shape) * (rng.random(shape) < rng.choice([0.6, 1]))
        bottom = 97
        if slot.domain.stochastic:
            hot = np.arange(shape[-1]) == rng.integers(shape[-1], size=shape[:-1])[..., None]
            top = hot + top * (slot.domain is Domain.SIMPLEX and rng.random() < 0.8)
            bottom = top.sum(-1, keepdims=True)
        elif slot.domain is Domain.SUBSIMPLEX:
            bottom = top.sum(-1, keepdims=True) + rng.integers(1, 97, (*shape[:-1], 1))
        elif element := getattr(
            claim.scope.names.get(name), "kind", KINDS["Real"]
        ).innermost.element:
            top, bottom = rng.integers(sizes[element], size=shape), 1
        elif slot.domain.whole:
            top, bottom = rng.integers(3, size=shape) + (slot.domain is Domain.COUNT), 1
        elif slot.domain in (Domain.REAL, Domain.SIGNED):
            top = top // 2 if slot.domain is Domain.SIGNED else top
            top, bottom = top * rng.choice([-1, 1], shape), 53
        elif slot.domain in (Domain.INSIDE, Domain.POSITIVE):
            top = np.maximum(top, 1)
        arrays[name] = np.frompyfunc(lambda p, q: Fraction(int(p), int(q)), 2, 1)(top, bottom)
    return layout.instance({k: arithmetic.exact(x) for k, x in arrays.items()}, exact=True)


def holds(x, meanings, strictly=False):
    if x.op == "defined":
        raise Unknown
    value = meanings.poly(x.poly)
    slip = TOLERANCE * meanings.size(x.poly)
    match x.op:
        case ">=":
            return (value >= -slip).all()
        case ">":
            return (value > (1e-13 if strictly else 0)).all()
        case "==":
            return (abs(value) <= slip).all()
        case "!=":
            return (abs(value) > 1e-13).all()
    return (abs(value - value.round()) <= slip).all()


def evaluated(term, batch, axes):
    try:
        data = refined(lambda: interpreter(batch.single()).value(term), (128, 512))
    except Undefined:
        return None
    return lifted(np.vectorize(float)(data), axes)


def check_terms(comparison, translation, batch, meanings):
    """Whether both sides are defined. If a side is, its needs hold; and the other way round."""
    for side in comparison.children:
        value, (poly, needs) = (
            evaluated(side, batch, translation.frame(side).own),
            translation(side),
        )
        if value is None:
            assert not all(holds(x, meanings, True) for x in needs), "undefined, with its needs met"
            return False
        if not (abs(value) < 1e6).all():
            return False
        assert all(holds(x, meanings) for x in needs if x.op != "defined"), "a need is not met"
        assert (abs(meanings.poly(poly) - value) <= TOLERANCE * meanings.size(poly)).all()
    return True


def true_case(comparison, translation, meanings):
    """The case in which the comparison comes out as it does on the instance."""
    needs, says = cases.compared(comparison, translation)
    gap = meanings.poly(says.poly)
    badness = abs(gap) if says.op == "==" else -gap
    if ((abs(gap) > 1e-13) & (abs(gap) < 1e-5)).any() or (says.op == ">" and not gap.all()):
        return cases.defined(needs)
    if (badness < 1e-9).all():
        clear = says.op != ">" or (gap > 1e-9).all()
        return (
            cases.ways(comparison, True, translation, GOAL, ())[0]
            if clear
            else cases.defined(needs)
        )
    last = np.flatnonzero((badness > 1e-9).any(tuple(range(1, len(AXES)))))[-1]
    worst = (last, *np.unravel_index(badness[last].argmax(), badness.shape[1:]))
    for case in cases.failing(says, GOAL):
        meanings.places |= {row.after: worst for row in case if row.after is not None}
        if holds(case[0].clause[0], meanings):
            return cases.defined(needs) + case
    raise AssertionError("no way of failing is the true one")


def clauses_checked(statement, seed, facts=FACTS, size=150, depth=3):
    claim, rng, checked = read(statement), np.random.default_rng(seed), 0
    batch = exact_instance(claim, rng)
    for comparison in (
        x
        for x in reached(*claim.assumptions, claim.conclusion)
        if isinstance(x, Compare) and not x.free
    ):
        sets = [batch.sizes[dim] for dim in claim.sets]
        meanings, model = Meanings(batch.single().to_floats(), sets), own_model(claim.setting)
        translation = Translation(model, pools=pools_of(claim.sets))
        for x in claim.variables:
            meanings.letters[x.name] = translation.frame(Term(x.type.item or x.type)).own
        excused = Unknown, Obstacle, TooMuchWork, Undecided
        with suppress(*excused), metered(SECOND), np.errstate(all="ignore"):
            if not check_terms(comparison, translation, batch, meanings):
                continue
            case = true_case(comparison, translation, meanings)
            grounding = Grounding(
                Environment(model, facts), case, written_triggers(translation), False
            )
            grounding.grow(depth, size)
            meanings.maxima = {int(atom): atom for atom in grounding.atoms}
            for clause, premise in grounding.scalars.items():
                sizes = [meanings.size(x.poly) for x in clause]
                if np.all(np.array(sizes, float) < 1e9):
                    assert any(holds(x, meanings) for x in clause), premise.reason
                    checked += 1
    return checked


def test_clauses_of_textbook_claims_are_true():
    assert sum(clauses_checked(x, k) for k, x in enumerate(PROVABLE)) > 3000


@pytest.mark.parametrize("block", range(4))
def test_clauses_of_random_claims_are_true(block):
    seeds = range(60 * block, 60 * block + 60)
    assert sum(clauses_checked(random_statement(seed), seed) for seed in seeds) > 1000


@pytest.mark.parametrize("block", range(4))
def test_clauses_of_random_claims_with_indices_are_true(block):
    seeds = range(50 * block, 50 * block + 50)
    assert sum(clauses_checked(random_open_statement(seed), seed, size=60) for seed in seeds) > 500


def test_clauses_of_the_false_claims_of_the_benchmark_are_true():
    false = [x.statement for x in CLAIMS if not x.truth]
    assert sum(clauses_checked(x, k) for k, x in enumerate(false)) > 2000


def deepest_clauses_checked():
    claims = ("vi(v, 6) <= max(v)", "P(max_a(P(max_a(P(max_a(P(v))))))) < min(v)")
    statements = [
        Statement(x, setting, "v: Vector") for x in claims for setting in STOCHASTIC_SETTINGS
    ]
    return sum(clauses_checked(x, k, FACTS, *ROUNDS[-1]) for k, x in enumerate(statements))


def test_clauses_of_the_last_round_are_true():
    assert deepest_clauses_checked() > 100


def test_a_fault_that_only_the_last_round_reaches_is_caught(monkeypatch):
    read_rightly, (_, earlier_depth) = Context.read, ROUNDS[-2]

    def read_wrongly(context, clause):
        shift = int(context.cost > earlier_depth)
        return tuple(x._replace(poly=x.poly - shift) for x in read_rightly(context, clause))

    monkeypatch.setattr(Context, "read", read_wrongly)
    with pytest.raises(AssertionError):
        deepest_clauses_checked()


def test_a_wrong_fact_is_caught():
    wrong = Fact("too low", "pi: Policy", "V(pi) <= 1", "V pi", ("discounted",))
    with pytest.raises(AssertionError, match="too low"):
        for k, statement in enumerate(PROVABLE):
            clauses_checked(statement, k, (*FACTS, wrong))
