"""An array over a range may have no entries."""

import pytest

from tests.support import run
from theorycheck import repair

QUICK = ("--effort", "0.02")


@pytest.mark.parametrize(
    "arguments",
    [
        ["sum(x**2 + 1) >= 1", "--for", "n: Nat, x: Array[States, range(n)]"],
        ["sum([1 + r[k, 0, 0] for k in range(H - 1)]) >= 1", "--setting", "episodic"],
        ["sum(mean(x) + 1) >= 1", "--for", "n: Nat", "--draw", "x = iid(sample(mu), n)"],
    ],
)
def test_a_claim_that_fails_only_there_is_refuted(arguments, tmp_path):
    path = tmp_path / "answer.json"
    assert run("check", *arguments, *QUICK, "--save", path).status == 1
    assert run("verify", path).status == 0


def test_its_repair_excludes_that_case():
    found = repair("1 <= sum(x**2 + 1)", "n: Nat, x: Array[range(n)]", effort=0.01)
    assert found.repairs[0].assume == ("n > 0",)
