"""The commands. Each imports what it needs when it runs, so that the program starts fast."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import facewire
from facewire.cli.bridge import bridge
from facewire.cli.serve import serve
from facewire.cli.study import study
from facewire.cli.track import track
from facewire.cli.train import optimise, train
from facewire.cli.worker import worker
from facewire.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
for command in (serve, worker, track, study, bridge, train, optimise):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"facewire {facewire.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Track faces in video: landmarks, head pose, gaze and expression."""


def run() -> None:
    """Exit with status 0, or with one line that names the cause."""
    words = sys.argv[1:] or ["--help"]
    try:
        sys.exit(app(words, prog_name="facewire", standalone_mode=False))
    except typer.TyperException as error:
        cause = error.format_message()
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    sys.exit(f"facewire: {' '.join(_without_addresses(cause, words).splitlines())}")


def _without_addresses(message: str, words: list[str]) -> str:
    """Cameras take passwords before the host, in the path and in the query: show none of them."""
    for word in words:
        scheme, is_address, rest = word.partition("://")
        if is_address and rest:
            for spelt in (word, repr(word)[1:-1], str(Path(word))):
                message = message.replace(spelt, f"{scheme}://...")
    return message
