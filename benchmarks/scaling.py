"""A long search beside a short one, and two processes beside one."""

from benchmarks import process
from benchmarks.claims import CLAIMS


def main() -> None:
    statement = next(case.statement for case in CLAIMS if case.id == "cpi-bound")
    short, long = (process.check(statement, "--seconds", n) for n in (10, 100))
    print(
        f"memory: {short.megabytes:.0f} MB in 10 s, {long.megabytes:.0f} MB in 100 s"
        f" ({long.megabytes / short.megabytes:.2f}x)"
    )
    one, two = (process.check(statement, "--seconds", 20, "--jobs", n) for n in (1, 2))
    rates = [run.answer["instances"] / run.seconds for run in (one, two)]
    print(f"instances a second: {rates[0]:,.0f} on one job, {rates[1] / rates[0]:.2f}x on two")
