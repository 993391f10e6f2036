from dataclasses import dataclass
from typing import Annotated, Any

import typer

from theorycheck.cli.options import OutputOptions


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


@dataclass
class AuditOptions:
    """Those that are not given keep the defaults of `audit.options`."""

    tolerance: Annotated[
        float | None, _option("X", "Allowed error over max(1, norm(Vstar)); 1e-4.")
    ] = None
    min_gamma: Annotated[float | None, _option("X", "The least discount; 0.")] = None
    max_gamma: Annotated[float | None, _option("X", "The largest discount; 0.999.")] = None
    min_reward: Annotated[float | None, _option("X", "-100, or 0 for a learner.")] = None
    max_reward: Annotated[float | None, _option("X", "100, or 1 for a learner.")] = None
    max_states: Annotated[int | None, _option("N", "The largest S; 12.")] = None
    cases: Annotated[int | None, _option("N", "MDPs to try a solver on; 200.")] = None
    bound: Annotated[
        str | None, _option("TERM", "A learner's regret bound, in S, A, N, and H or D.")
    ] = None
    timeout: Annotated[float | None, _option("SECONDS", "For one call; 10.")] = None
    seed: Annotated[int | None, _option("N", "One seed gives the same MDPs; 0.")] = None


def command(
    code: Annotated[
        str,
        typer.Argument(metavar="FILE.py:NAME", help="solve(P, r, gamma), or a learner's class."),
    ],
    options: AuditOptions,
    output: OutputOptions,
) -> None:
    """Hold your own solver or learner to the theorems: exit 1 with a finding, 0 with none."""
    from theorycheck.audit import audit

    report = audit(code, **{name: x for name, x in vars(options).items() if x is not None})
    output.emit(report.to_json(), report.__str__)
    raise typer.Exit(report.exit_status)
