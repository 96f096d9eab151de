"""The `facewire` program's entry point."""

from facewire.signals import exit_on_signals


def main() -> None:
    exit_on_signals()  # before the slow imports
    from facewire.cli.app import run

    run()
