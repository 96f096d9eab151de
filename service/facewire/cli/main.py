"""The `facewire` program. Commands import what they need when they run, so that it starts fast."""

import sys

import typer

from facewire.cli.bridge import bridge
from facewire.cli.serve import serve
from facewire.cli.track import track
from facewire.cli.train import optimise, train
from facewire.cli.worker import worker
from facewire.errors import InputError

app = typer.Typer(
    help="Track faces in video: landmarks, head pose and expression.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (serve, worker, track, bridge, train, optimise):
    app.command()(command)


def main() -> None:
    """Exit with status 0, or with one line that names the cause."""
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="facewire", standalone_mode=False))
    except typer.TyperException as error:
        cause = error.format_message()
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    sys.exit(f"facewire: {' '.join(cause.splitlines())}")
