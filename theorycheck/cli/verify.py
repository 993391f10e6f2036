from pathlib import Path
from typing import Annotated

import typer

from theorycheck.cli.options import OutputOptions
from theorycheck.errors import InputError, TooMuchWork


def command(
    file: Annotated[Path, typer.Argument(help="An answer, as --save or --json writes it.")],
    output: OutputOptions,
) -> None:
    """Re-check a saved answer exactly: exit 0 if its counterexample is one, and 1 if not."""
    from theorycheck.engine import account
    from theorycheck.engine.certify import Status, certify
    from theorycheck.formats import answer

    claim, instance = answer.load(file)
    try:
        certificate = certify(claim, instance)
    except TooMuchWork as limit:
        raise InputError(f"The answer cannot be checked: {limit}.") from None
    verified = certificate.status is Status.FAILS
    reason = {
        Status.FAILS: "verified: this is a counterexample, in exact arithmetic.",
        Status.HOLDS: "not a counterexample: the claim holds on this instance.",
        Status.TIED: "not a counterexample: the two sides agree to thousands of digits.",
        Status.UNUSABLE: f"not a counterexample: {certificate.reason}.",
    }[certificate.status]
    output.emit(
        {"verified": verified, "reason": reason, "claim": answer.dump_statement(claim.statement)},
        lambda: "\n\n".join(
            [account.as_read(claim), reason, account.witness(claim, instance, certificate.entry)]
        ),
    )
    raise typer.Exit(0 if verified else 1)
