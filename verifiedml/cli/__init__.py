"""The `verifiedml` command. Each subcommand imports what it needs when it runs."""

import io
import sys
from typing import Annotated

import typer

from verifiedml import VerifiedMLError, __version__
from verifiedml.cli.audit import audit
from verifiedml.cli.certify import certify
from verifiedml.cli.check import check
from verifiedml.cli.proofread import proofread
from verifiedml.cli.teach import teach
from verifiedml.cli.verify import verify

_CLOSED_PIPE = 141  # as a shell reports it

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(proofread)
app.command()(verify)
app.command()(check)
app.command()(audit)
app.command()(certify)
app.command()(teach)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"verifiedml {__version__}")
        raise typer.Exit


@app.callback()
def _verifiedml(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Machine-learning theorems made executable.

    Exit status: 0 all is well, 1 a finding, 2 wrong usage or unreadable input.
    """


def main() -> None:
    """Run the command, turning deliberate errors into one line and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="verifiedml")
    except SystemExit as stop:
        # typer and rich answer a closed pipe with status 1, which would look like a finding.
        sys.exit(_CLOSED_PIPE if isinstance(stop.__context__, BrokenPipeError) else stop.code)
    except (VerifiedMLError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: there is not enough memory for this input", file=sys.stderr)
        sys.exit(2)
