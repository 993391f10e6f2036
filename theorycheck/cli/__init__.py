"""The command line. Each module here that has a `command` is the command of its name.

Such a module imports the rest of the package inside its function, so that `--help` is quick.
"""

import pkgutil
import re
import sys
from importlib import import_module

import typer

from theorycheck.cli.options import flattened
from theorycheck.errors import InputError


def application() -> typer.Typer:
    app = typer.Typer(
        help="Refute, prove and teach claims about finite Markov decision processes.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(__path__):
        if command := getattr(import_module(f"{__name__}.{module.name}"), "command", None):
            app.command(module.name)(flattened(command))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exits 0, 1 or 3 with a verdict, 2 on bad input, and 4 on a fault of our own."""
    given = sys.argv[1:] if arguments is None else arguments
    # A claim that starts with a minus sign is no option.
    given = [f" {x}" if re.match(r"-(?!-|h$).", x) else x for x in given]
    try:
        application()(given, prog_name="theorycheck")
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
    except Exception:  # Python's own status, 1, would read as "refuted"
        sys.excepthook(*sys.exc_info())
        sys.exit(4)
