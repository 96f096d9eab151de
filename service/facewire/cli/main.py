"""The `facewire` program. Commands import what they need when they run, so that it starts fast."""

import sys

import typer

from facewire.cli.serve import serve
from facewire.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (serve,):
    app.command()(command)


@app.callback()
def about() -> None:
    """Track faces in video: landmarks, head pose and expression."""


def main() -> None:
    """Exit with status 0, or with one line that names the cause."""
    try:
        app()
    except InputError as error:
        sys.exit(f"facewire: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"facewire: {place}{error.strerror or error}")
