"""Training a model for one person: from labels to a model with its report."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from facewire.formats.label_sets.frames import Labels
from facewire.formats.model import load_model
from facewire.shapes.scheme import PointScheme
from facewire.tracking.model import Core, Method, Model
from facewire.training import Recipe
from facewire.training.anchoring import without_blunders
from facewire.training.asm import fit_personal_asm
from facewire.training.footage import model_label, unlabelled_faces
from facewire.training.genes import DEFAULTS, Genome
from facewire.training.left_out import Fold, describe, train_folds
from facewire.training.lessons import Lesson, find_lessons
from facewire.training.paper import fit_baseline, fit_paper
from facewire.training.per_point import part
from facewire.training.personal import fit_personal
from facewire.training.tempering import find_twins, temper
from facewire.types import Progress


class _Way(NamedTuple):
    fit: Callable[[Core, list[Lesson], Genome, int, Progress], Method]
    folds: int
    tempered: bool = False


_WAYS = {
    "personal": _Way(fit_personal, 4, tempered=True),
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
    genome, generic = genome or DEFAULTS.get(recipe, []), load_model("generic")
    with threadpool_limits(1):  # sums in a fixed order, so the same seed gives the same model
        lessons, faces = find_lessons(generic, labels, part(progress, 0, 0.05)), []
        if video and recipe == "personal":
            faces = unlabelled_faces(generic, video, lessons, part(progress, 0.05, 0.1))
        trial = Trial(generic.core, labels.scheme, lessons, recipe, genome, seed)
        folds, touch = trial.cross_train(part(progress, 0.1, 0.75))
        more = [model_label(generic, folds, face) for face in faces]
        method = touch(trial.fit(_balanced(trial.taught, more), part(progress, 0.75, 1)))
        report = describe(generic.core, labels, folds, trial.twins)
    card = {"recipe": recipe, "seed": seed, "genome": genome, "report": report}
    return Model(labels.scheme, card, generic.core, method)


def _balanced(labelled: list[Lesson], model_labelled: list[Lesson]) -> list[Lesson]:
    """The user's labels keep at least half of the say."""
    return labelled * (len(model_labelled) // len(labelled) + 1) + model_labelled


class Trial:
    """One recipe, with one genome, on one person's lessons."""

    def __init__(
        self,
        core: Core,
        scheme: PointScheme,
        lessons: list[Lesson],
        recipe: Recipe,
        genome: Genome,
        seed: int,
    ) -> None:
        self._core, self._lessons, self._genome, self._seed = core, lessons, genome, seed
        self._way = _WAYS[recipe]
        self.twins = find_twins(scheme, lessons)
        self.taught = without_blunders(core.hierarchy.compass, lessons)

    def fit(self, lessons: list[Lesson], progress: Progress) -> Method:
        return self._way.fit(self._core, lessons, self._genome, self._seed, progress)

    def cross_train(self, progress: Progress) -> tuple[list[Fold], Callable[[Method], Method]]:
        """The folds, and the last touch that they have had and a full model should have too."""
        folds = train_folds(self.fit, self._lessons, self.taught, self._way.folds, progress)
        touch = temper(self._core, folds, self.twins) if self._way.tempered else lambda it: it
        return [fold._replace(method=touch(fold.method)) for fold in folds], touch
