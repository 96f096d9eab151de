"""`facewire study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facewire.cli.progress import progress_bar, tell
from facewire.cli.tracking import FocalPx, MaxFaces, ModelName, prepare_tracking
from facewire.errors import InputError


def study(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Videos, and folder trees of them.")
    ],
    out: Annotated[Path, Option(help="The folder for the tables and the report.")],
    jobs: Annotated[
        int | None, Option(min=1, help="Videos at a time; by default, one for each core.")
    ] = None,
    max_faces: MaxFaces = 4,
    model: ModelName = "generic",
    focal_px: FocalPx = None,
    pictures: Annotated[bool, Option(help="Show each person's face in the report.")] = False,
    overlays: Annotated[
        bool, Option(help="Draw the people's numbers on a copy of each video.")
    ] = False,
) -> None:
    """Turn recordings into tables, events and a report. Run it again to go on, or to update."""
    from joblib import cpu_count  # it knows a container's share of the cores

    from facewire.formats.model import locate_model
    from facewire.study.details import Setup, StudySettings
    from facewire.study.folder import Study, run_study

    settings = StudySettings(
        model=Path(model).name, max_faces=max_faces, focal_px=focal_px, pictures=pictures
    )
    with progress_bar() as progress:
        entries, skipped = run_study(
            inputs,
            Study(out, model, Setup.of(locate_model(model).read_bytes(), settings), overlays),
            jobs or cpu_count(),
            progress,
            before_tracking=lambda: prepare_tracking(model, max_faces, True, focal_px),
        )
    failed = [entry for entry in entries if not entry.details]
    doubtful = sum(bool(entry.details and entry.details.doubts) for entry in entries)
    for entry in failed:
        tell(f"{entry.name}: {entry.error}")
    tracked = len(entries) - skipped - len(failed)
    tell(
        f"{tracked} tracked, {skipped} done before, {doubtful} doubtful: see {out / 'report.html'}"
    )
    if failed:
        raise InputError(f"{len(failed)} of {len(entries)} videos failed")
