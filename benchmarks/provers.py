"""How many of the benchmark's claims and the catalogue's theorems `prove` proves, and how fast."""

from collections import Counter
from statistics import median
from time import process_time

from benchmarks.claims import CLAIMS
from theorycheck.io import catalogue
from theorycheck.library import read
from theorycheck.prover.portfolio import attempt
from theorycheck.search.result import Verdict
from theorycheck.search.scheduler import Budget
from theorycheck.verdicts.judge import AFTER_SEARCH, ALONE
from theorycheck.verdicts.steps import Proof


def main() -> None:
    """False claims go straight to the provers, with the work that `check` would give them."""
    times: dict[str, list[float]] = {case.set: [] for case in CLAIMS if case.truth}
    for case in (x for x in CLAIMS if x.truth):
        began = process_time()
        outcome = attempt(read(case.statement), ALONE)
        seconds = process_time() - began
        times[case.set] += [seconds] * outcome.proved
        print(f"{case.id:36} {seconds:5.2f} s  {outcome.obstacle or 'proved'}", flush=True)
    totals = Counter(case.set for case in CLAIMS if case.truth)
    for name, proved in times.items():
        speed = f", median {median(proved):.2f} s, slowest {max(proved):.2f} s" if proved else ""
        print(f"{name}: {len(proved)} of {totals[name]} true claims proved{speed} (CPU time)")
    false = [case for case in CLAIMS if not case.truth]
    wrong = [case.id for case in false if attempt(read(case.statement), AFTER_SEARCH).proved]
    print(f"{len(wrong)} of {len(false)} false claims proved", *wrong)
    _catalogue()


def _catalogue() -> None:
    true = [x for x in catalogue.theorems().values() if x.expect == "holds"]
    verdicts = {
        x.id: Proof.of(x).proof_report(Budget()).conclusion.verdict
        for x in true
        if not x.statement.draw
    }
    left = [name for name, verdict in verdicts.items() if verdict is not Verdict.PROVED]
    print(f"catalogue: {len(verdicts) - len(left)} of {len(verdicts)} proved. Left:", *left)
