"""One seed gives one answer, on any number of workers, whatever happens to them."""

import os
import signal
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import pytest

from tests.search.statistics.instances import coin, statement
from tests.support import claim
from theorycheck import Verdict
from theorycheck.library import read
from theorycheck.search import refute as searching
from theorycheck.search import scheduler, statistics
from theorycheck.search.refute import Interrupted, search
from theorycheck.search.scheduler import Budget, Scheduler
from theorycheck.search.statistics import restarts

RESTART = searching._restart
FALSE = ("Vstar - V(pi) <= 0.999 / (1 - gamma)", "pi: Policy")
TRUE = ("Vstar <= 1 / (1 - gamma)",)


@pytest.fixture(autouse=True)
def short_restarts(monkeypatch):
    monkeypatch.setattr(scheduler, "RESTART_WORK", scheduler.RESTART_WORK / 20)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.fixture
def cluster():
    from distributed import LocalCluster  # slow, and each worker imports this module

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as running:
        yield running.scheduler_address


def answer(statement, **options):
    return search(claim(*statement), Budget(seed=5, effort=4, **options)).to_json()


@cache
def alone(statement):
    return answer(statement)


def dying(marker, *arguments):
    """A restart whose worker is killed: at its first finding, or with no marker every time."""
    result = marker and RESTART(*arguments)
    if marker is None or (result[1] and not marker.exists()):
        if marker:
            marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return result


@pytest.mark.parametrize("statement", [FALSE, TRUE])
def test_processes_give_the_same_answer(statement):
    assert answer(statement, jobs=2) == alone(statement)


def test_a_cluster_gives_the_same_answer_and_survives_a_killed_worker(
    cluster, tmp_path, monkeypatch
):
    expected = alone(FALSE)
    assert answer(TRUE, cluster=cluster) == alone(TRUE)
    monkeypatch.setattr(searching, "_restart", partial(dying, tmp_path / "killed"))
    assert answer(FALSE, cluster=cluster) == expected
    assert (tmp_path / "killed").exists()


def test_a_random_claim_has_one_answer_on_any_workers(cluster, monkeypatch):
    monkeypatch.setattr(restarts, "_how_many", lambda _: 3)

    def random_answer(bound, **options):
        stated = statement(f"mean(M.P[0, 0, 0]) <= {bound}", "M = empirical(2000)", coin())
        return statistics.judge(read(stated), Budget(5, 0.03, **options)).to_json()

    true, false = random_answer(0.9), random_answer(0.1)
    assert (true["verdict"], false["verdict"]) == ("unrefuted", "rejected")
    assert (true["instances"], false["instances"]) == (3, 1)
    assert false["level"] == 1e-6
    assert false["statistics"]["level"] <= 1e-6 / 4
    assert random_answer(0.9, cluster=cluster) == true
    assert random_answer(0.1, cluster=cluster) == false


def test_a_killed_process_loses_no_finding(tmp_path, monkeypatch):
    expected = alone(FALSE)
    monkeypatch.setattr(searching, "_restart", partial(dying, tmp_path / "killed"))
    assert answer(FALSE, jobs=2) == expected
    assert expected["verdict"] == "refuted"
    assert (tmp_path / "killed").exists()


def test_workers_that_keep_dying_never_make_a_pass(monkeypatch):
    monkeypatch.setattr(searching, "_restart", partial(dying, None))
    assert answer(TRUE, jobs=2)["verdict"] == "inconclusive"


def test_different_seeds_search_different_instances():
    tallies = [search(claim(*TRUE), Budget(seed=seed)).coverage for seed in (0, 0, 1)]
    assert tallies[0] == tallies[1] != tallies[2]


def test_restarts_are_numbered_and_share_the_effort():
    def task(task, report):
        return searching.Coverage(), (task.number, task.work / scheduler.RESTART_WORK)

    with closing(Scheduler().run(task, Budget(effort=4.5))) as restarts:
        assert list(restarts) == [(0, 1), (1, 1), (2, 2), (3, 0.5)]


def test_an_interruption_tells_what_was_searched():
    def impatient(share, coverage):
        if coverage.instances > 1000:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        search(claim(*TRUE), Budget(), impatient)
    assert stop.value.result.verdict is Verdict.INCONCLUSIVE
    assert stop.value.result.coverage.instances > 1000
