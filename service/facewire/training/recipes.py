"""Training a model for one person: from labels to a model with its report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from facewire.formats.labels import Labels
from facewire.formats.model import load_model
from facewire.tracking.model import Core, Method, Model
from facewire.training import Recipe
from facewire.training.anchoring import fit_anchors, without_blunders
from facewire.training.asm import fit_personal_asm
from facewire.training.genes import DEFAULTS, Genome
from facewire.training.left_out import Fold, describe, find_twins, temper, train_folds
from facewire.training.lessons import Lesson, find_lessons
from facewire.training.paper import fit_baseline, fit_paper
from facewire.training.per_point import part
from facewire.training.personal import fit_personal
from facewire.training.spreading import spread
from facewire.types import Progress


class _Way(NamedTuple):
    fit: Callable[[Core, list[Lesson], Genome, int, Progress], Method]
    folds: int
    personal: bool = False  # it learns from the video too, and is held to the generic model


_WAYS = {
    "personal": _Way(fit_personal, 4, personal=True),
    "paper": _Way(fit_paper, 2),
    "linear": _Way(fit_baseline, 4),
    "asm": _Way(lambda core, lessons, _, *rest: fit_personal_asm(lessons, core, *rest), 2),
}


def quietly(share: float, step: str) -> None:
    """The progress of those who do not watch it."""


def train(
    labels: Labels,
    recipe: Recipe = "personal",
    video: Path | None = None,
    seed: int = 0,
    genome: Genome | None = None,
    progress: Progress = quietly,
) -> Model:
    """The report is in the model's card. An exception from `progress` ends the training."""
    genome = genome or DEFAULTS.get(recipe, [])
    with threadpool_limits(1):  # sums in a fixed order, so the same seed gives the same model
        trial = try_out(labels, recipe, video, genome, seed, part(progress, 0, 0.75))
        method = trial.fit_all(part(progress, 0.75, 1))
        report = describe(trial.core, labels, trial.folds, find_twins(labels.scheme, trial.lessons))
    card = {"recipe": recipe, "seed": seed, "genome": genome, "report": report}
    return Model(labels.scheme, card, trial.core, method)


@dataclass(frozen=True)
class Trial:
    core: Core
    lessons: list[Lesson]
    folds: list[Fold]
    fit_all: Callable[[Progress], Method]


def try_out(
    labels: Labels,
    recipe: Recipe,
    video: Path | None,
    genome: Genome,
    seed: int,
    progress: Progress,
) -> Trial:
    """Train with each part of the frames left out in turn."""
    generic, way = load_model("generic"), _WAYS[recipe]
    core, lessons = generic.core, find_lessons(generic, labels, part(progress, 0, 0.1))
    taught = without_blunders(core.hierarchy.compass, lessons)
    if video and way.personal:
        anchors = fit_anchors(core.hierarchy.compass, taught)
        taught += spread(core, anchors, taught, video, part(progress, 0.1, 0.2))

    def fit(some: list[Lesson], progress: Progress) -> Method:
        return way.fit(core, some, genome, seed, progress)

    folds = train_folds(fit, lessons, taught, way.folds, part(progress, 0.2, 1))
    if not way.personal:
        return Trial(core, lessons, folds, lambda progress: fit(taught, progress))
    tempered = temper(core, folds, find_twins(labels.scheme, lessons))
    folds = [Fold(tempered(method), held) for method, held in folds]
    return Trial(core, lessons, folds, lambda progress: tempered(fit(taught, progress)))
