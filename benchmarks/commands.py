"""`theorycheck check` on every claim, as a whole process, with default options.

Times are CPU seconds.
"""

from statistics import median

import numpy as np

from benchmarks import process
from benchmarks.claims import CLAIMS, OPEN_CLAIMS, Case

SEEDS = (0, 1, 2)


def _pairs(answer: dict) -> int:
    return int(np.prod(np.shape(answer["counterexample"]["mdp"]["r"])[-2:]))


def main() -> None:
    numpy = median(process.python("-c", "import numpy").cpu_seconds for _ in range(5))
    helps = median(process.python("-m", "theorycheck", "--help").cpu_seconds for _ in range(5))
    print(f"python -c 'import numpy': {numpy:.2f} s; --help: {helps:.2f} s ({helps / numpy:.1f}x)")

    for name in ("classic", "hard", "open"):
        cases = [case for case in CLAIMS + OPEN_CLAIMS if case.set == name and not case.truth]
        runs = [(x, process.check(x.statement, "--seed", seed)) for x in cases for seed in SEEDS]
        found = [(x, run) for x, run in runs if run.answer["verdict"] == "refuted"]
        times = [run.cpu_seconds for _, run in found]
        print(
            f"{name}, false: {len(found)} of {len(runs)} runs refuted; median {median(times):.2f} s"
            f" ({median(times) / numpy:.1f}x), slowest {max(times):.1f} s,"
            f" most memory {max(run.megabytes for _, run in runs):.0f} MB"
        )
        if small := [_pairs(run.answer) <= x.pairs for x, run in found if x.pairs]:
            print(f"  no larger than the known counterexample: {sum(small)} of {len(small)}")
        for x, run in runs:
            if run.answer["verdict"] != "refuted":
                print(f"  missed: {x.id}, seed {run.answer['seed']} ({run.answer['verdict']})")
    _true("classic", CLAIMS)
    _true("open", OPEN_CLAIMS)


def _true(name: str, cases: list[Case]) -> None:
    true = [process.check(case.statement) for case in cases if case.truth]
    for verdict in sorted({run.answer["verdict"] for run in true}):
        alike = [run for run in true if run.answer["verdict"] == verdict]
        times = [run.cpu_seconds for run in alike]
        print(
            f"{name}, true, {verdict}: {len(times)} of {len(true)}; median {median(times):.1f} s,"
            f" slowest {max(times):.1f} s, most memory {max(x.megabytes for x in alike):.0f} MB"
        )
