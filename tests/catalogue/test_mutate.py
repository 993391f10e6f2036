"""The mutants that a claim gives, and the command that checks them."""

import json

import pytest

from theorycheck.apps.cli import main
from theorycheck.core.analysis import constant
from theorycheck.core.terms import Compare, conjuncts
from theorycheck.io import catalogue
from theorycheck.library import read
from theorycheck.search.mutants import Change, mutants
from theorycheck.search.scheduler import Budget
from theorycheck.syntax.claim import Statement
from theorycheck.verdicts.mutation import first_killed


def claims(statement):
    return {x.claim.statement.claim for x in mutants(read(statement))}


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["mutate", "--effort", "0.2", *arguments])
    return stopped.value.code, capsys.readouterr().out


@pytest.mark.parametrize(
    "right",
    [
        "0.99 * (2 * gamma**t * norm(f - Qstar) / (1 - gamma))",
        "1.98 * gamma**t * norm(f - Qstar) / (1 - gamma)",
        "2 * gamma**(t + 1) * norm(f - Qstar) / (1 - gamma)",
        "2 * gamma**t * norm(f - Qstar) / sqrt(1 - gamma)",
        "2 * gamma**t * norm(f - Qstar)",
        "2 * gamma**t * norm(f) / (1 - gamma)",
    ],
)
def test_a_bound_is_sharpened(right):
    found = claims(catalogue.find("vi-policy").statement)
    assert f"Vstar - V(greedy(vi(f, t))) <= {right}" in found


def test_a_bound_is_not_plainly_weakened():
    found = claims(Statement("V(pi) <= 2 * gamma / (1 - gamma)**2", forall="pi: Policy"))
    assert "V(pi) <= 2 * gamma / (1 - gamma)" in found
    for weaker in (
        "2 * gamma / (1 - gamma)**3",
        "2 / (1 - gamma)**2",
        "4 * gamma / (1 - gamma)**2",
    ):
        assert f"V(pi) <= {weaker}" not in found


def test_a_lower_bound_is_shaved_on_its_left():
    assert "0.99 * Vstar >= V(uniform)" in claims(Statement("Vstar >= V(uniform)"))


def test_policies_and_distributions_are_swapped():
    found = claims(catalogue.find("performance-difference").statement)
    for right in ("d(pi) * rho * Adv(pi)", "mu * rho * Adv(pi)", "d(rho) * rho * Q(pi)"):
        assert f"J(rho) - J(pi) == sum({right}) / (1 - gamma)" in found


def test_each_assumption_is_dropped_in_turn():
    statement = Statement("gamma * S <= 1", assume=("gamma <= 0.5", "S <= 2"))
    dropped = [
        x.claim.statement.assume for x in mutants(read(statement)) if x.change == "assumption"
    ]
    assert dropped == [("S <= 2",), ("gamma <= 0.5",)]


def test_lets_are_edited_where_they_are_defined():
    lets = ("twice(x) = 2 * x", "e = twice(max(r))")
    found = {x.claim.statement.let for x in mutants(read(Statement("r + r <= e", let=lets)))}
    assert ("twice(x) = 1.98 * x", lets[1]) in found
    assert (lets[0], "e = twice(min(r))") in found


def test_the_bounded_side_loses_no_term():
    found = claims(Statement("Vstar - V(uniform) <= 1 / (1 - gamma) + 2 * gamma"))
    assert "Vstar - V(uniform) <= 1 / (1 - gamma)" in found
    assert not any(x.startswith(("Vstar <=", "-V")) for x in found)


def constant_sides(claim):
    comparisons = (x for x in conjuncts(claim.conclusion) if isinstance(x, Compare))
    return sum(constant(side) is not None for x in comparisons for side in (x.left, x.right))


def test_every_mutant_in_the_catalogue_differs_and_keeps_both_sides():
    changes = set()
    for theorem in catalogue.theorems().values():
        claim = read(theorem.statement)
        for mutant in mutants(claim):
            other = mutant.claim
            assert (other.assumptions, other.conclusion) != (claim.assumptions, claim.conclusion)
            assert constant_sides(other) <= constant_sides(claim), (theorem.id, str(mutant))
            changes.add(mutant.change)
    assert changes >= set(Change) - {Change.GUARD, Change.INDEX, Change.TRANSPOSE}


def test_a_slack_bound_is_not_tight():
    statement = Statement("r <= 1.5")
    assert first_killed(read(statement), Budget(effort=0.02), tight=True) is None
    assert first_killed(read(statement), Budget(effort=0.02)).mutant.change is Change.HALVE


def test_the_command_sorts_the_killed_from_the_survivors(capsys):
    status, out = run(capsys, "r <= 1.5")
    killed, _, survived = out.partition("not refuted")
    assert status == 0
    assert "r <= 0.75" in killed
    assert "r <= 1.485" in survived


def test_each_killed_mutant_comes_with_its_counterexample(capsys, tmp_path):
    status, out = run(capsys, "bandit-case", "--json")
    killed = [row for row in json.loads(out) if row["refuted"]]
    assert status == 0
    assert killed[0]["edit"] == "without S == 1"
    for row in killed:
        (tmp_path / "answer.json").write_text(json.dumps(row))
        with pytest.raises(SystemExit, match="0"):
            main(["verify", str(tmp_path / "answer.json")])


def test_a_check_that_kills_no_mutant_is_inconclusive(capsys):
    status, out = run(capsys, "r <= 100")
    assert status == 3
    assert "inconclusive: no mutant was refuted" in out


def test_a_false_claim_is_not_mutated(capsys):
    status, out = run(capsys, "lp-multichain")
    assert status == 1
    assert "not mutated" in out


def test_a_file_shows_which_theorems_have_no_killed_mutant(capsys, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from theorycheck.discounted import Claim, r, theorem\n"
        "@theorem(tight=True)\n"
        "def sharp() -> Claim:\n"
        "    return r <= 1\n"
        "@theorem(tight=True)\n"
        "def blunt() -> Claim:\n"
        "    return r <= 1.1\n"
    )
    status, out = run(capsys, str(tmp_path / "mine.py"), "--json", "--effort", "0.02")
    assert status == 3
    assert {row["id"]: row["refuted"] for row in json.loads(out)} == {"sharp": True, "blunt": False}
