"""`facewire train` and `facewire optimise`."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from facewire.cli.outputs import check_outputs
from facewire.cli.progress import progress_bar, tell
from facewire.errors import InputError
from facewire.training import Recipe, TunableRecipe

if TYPE_CHECKING:
    from facewire.tracking.model import Model

Report = dict[str, Any]
LabelsPath = Annotated[
    Path, Argument(metavar="LABELS", exists=True, help="A folder, a zip or a label file.")
]
Out = Annotated[Path, Option(dir_okay=False, help="The model file to write.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same model.")]
ReportPath = Annotated[Path | None, Option(dir_okay=False, help="Write the report here, as JSON.")]
_VIDEO = Option(exists=True, dir_okay=False, help="The clip that the pictures are from.")


def train(
    labels: LabelsPath,
    out: Out,
    recipe: Recipe = "personal",
    video: Annotated[Path | None, _VIDEO] = None,
    seed: Seed = 0,
    report: ReportPath = None,
) -> None:
    """Train a tracker for one person from labelled frames."""
    from facewire.formats.label_sets import read_labels
    from facewire.formats.label_sets.placing import placed_in

    check_outputs((out, report), (labels, video))
    frames = read_labels(labels)
    with _saving(out, report) as save, progress_bar() as progress:
        from facewire.training import recipes  # slow to load, so after the labels have passed

        if video and recipe == "personal":
            frames = placed_in(video, frames, progress)
            if all(frame.video_frame is None for frame in frames.frames):
                tell(f"{video} is not used: no labelled picture is a frame of it.")
        model = recipes.train(frames, recipe, video, seed, progress=progress)
        save(model, model.card["report"])
    _print_report(out, model.card["report"])


def optimise(
    labels: LabelsPath,
    video: Annotated[Path, _VIDEO],
    out: Out,
    recipe: TunableRecipe = "personal",
    budget_s: Annotated[float, Option(help="Start no candidate after this many seconds.")] = 600,
    seed: Seed = 0,
    report: ReportPath = None,
) -> None:
    """Tune a recipe to one person by genetic search, then train with the best genes."""
    from facewire.formats.label_sets import read_labels
    from facewire.formats.label_sets.placing import placed_in

    check_outputs((out, report), (labels, video))
    if not budget_s > 0:
        raise InputError(f"expected a budget above 0 seconds, got {budget_s}")
    frames = read_labels(labels)
    with _saving(out, report) as save, progress_bar() as progress:
        from facewire.training import recipes
        from facewire.training.search.budget import Budget
        from facewire.training.search.cost import candidate_cost
        from facewire.training.search.genetic import search

        frames, budget = placed_in(video, frames, progress), Budget(budget_s)

        def searching(_: float, step: str) -> None:
            progress(budget.share, f"searching: {step}")

        evaluate = budget.in_turn(
            lambda genome: candidate_cost(frames, video, recipe, genome, seed, searching)
        )
        found = search(recipe, evaluate, budget, seed)
        model = recipes.train(frames, recipe, video, seed, found["best_genome"], progress)
        save(model, model.card["report"] | found)
    _print_report(out, model.card["report"])
    ran = f"Candidates run: {found['candidates_run']}."
    if found["improved"]:
        costs = f"{found['start_cost']:.4f} to {found['best_cost']:.4f}"
        print(f"{ran} The search took the cost from {costs}.")
    else:
        print(f"{ran} None had a lower cost than the defaults ({found['start_cost']:.4f}).")


@contextmanager
def _saving(out: Path, report_path: Path | None) -> Iterator[Callable[["Model", Report], None]]:
    """The files are opened before the work, so that no finished model is lost for want of them."""
    from facewire.formats.aside import written_aside
    from facewire.formats.model import model_bytes

    def save(model: "Model", report: Report) -> None:
        model_file.write(model_bytes(model))
        if report_path:
            report_file.write(json.dumps(report, indent=2).encode())

    with ExitStack() as stack:
        if report_path:
            report_file = stack.enter_context(written_aside(report_path))
        model_file = stack.enter_context(written_aside(out))
        yield save


def _print_report(out: Path, report: Report) -> None:
    print(f"Wrote {out}. Errors on left-out frames, in percent of the face unit:")
    print(f"  all points: {report['left_out_error']:.2f}")
    if "generic_error" in report:
        print(f"  the generic model: {report['generic_error']:.2f}")
    for name, error in Counter[str](report["points"]).most_common(3):
        print(f"  among the worst, point {name}: {error:.2f}")
    for frame in report["suspect_frames"]:
        print(f"Check the labels of {frame['name']}: {', '.join(frame['points'][:5])}")
    if unused := report["unused_frames"]:
        print(f"Not used, for want of a face at their labels: {', '.join(unused)}")
