"""Training a model for one person: from labels to a model with its report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from facewire.core.model import Core
from facewire.formats.label_sets.frames import Labels
from facewire.formats.label_sets.placing import placed_in
from facewire.formats.model import load_model
from facewire.methods.base import Method
from facewire.shapes.scheme import PointScheme
from facewire.tracking.model import Model
from facewire.training import Recipe
from facewire.training.asm import fit_personal_asm
from facewire.training.genes import DEFAULTS, Genome
from facewire.training.personal.anchoring import without_blunders
from facewire.training.personal.examples import Example, LabelledExample, find_examples
from facewire.training.personal.footage import model_label, unlabelled_faces
from facewire.training.personal.left_out import Fold, describe, train_folds
from facewire.training.personal.levels import fit_personal
from facewire.training.personal.paper import fit_baseline, fit_paper
from facewire.training.personal.squaring import square_labels
from facewire.training.personal.tempering import find_twins, temper
from facewire.training.progress import part, quietly
from facewire.types import Progress


class _Way(NamedTuple):
    fit: Callable[[Core, Sequence[Example], Genome, int, Progress], Method]
    folds: int
    tempered: bool = False


_WAYS = {
    "personal": _Way(fit_personal, 4, tempered=True),
    "paper": _Way(fit_paper, 2),
    "linear": _Way(fit_baseline, 4),
    "asm": _Way(lambda core, examples, _, *rest: fit_personal_asm(examples, core, *rest), 2),
}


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
        if video and recipe == "personal":
            labels = placed_in(video, labels, part(progress, 0, 0.02))
        labels = square_labels(labels, video) if video else labels
        examples, faces = find_examples(generic, labels, part(progress, 0.02, 0.05)), []
        if video and recipe == "personal":
            faces = unlabelled_faces(generic, video, examples, part(progress, 0.05, 0.1))
        validation = CrossValidation(generic.core, labels.scheme, examples, recipe, genome, seed)
        folds, tempered = validation.cross_train(part(progress, 0.1, 0.75))
        more = [model_label(generic, folds, face) for face in faces]
        method = tempered(
            validation.fit(_balanced(validation.taught, more), part(progress, 0.75, 1))
        )
        report = describe(generic.core, labels, folds, validation.twins)
    card = {"recipe": recipe, "seed": seed, "genome": genome, "report": report}
    return Model(labels.scheme, card, generic.core, generic.locator, method)


def _balanced(labelled: Sequence[Example], model_labelled: list[Example]) -> list[Example]:
    """The user's labels keep at least half of the say."""
    return [*labelled] * (len(model_labelled) // len(labelled) + 1) + model_labelled


class CrossValidation:
    """One recipe, with one genome, on one person's examples."""

    def __init__(
        self,
        core: Core,
        scheme: PointScheme,
        examples: list[LabelledExample],
        recipe: Recipe,
        genome: Genome,
        seed: int,
    ) -> None:
        self._core, self._examples, self._genome, self._seed = core, examples, genome, seed
        self._way = _WAYS[recipe]
        self.twins = find_twins(scheme, examples)
        self.taught = without_blunders(core.locator.estimator, examples)

    def fit(self, examples: Sequence[Example], progress: Progress) -> Method:
        return self._way.fit(self._core, examples, self._genome, self._seed, progress)

    def cross_train(self, progress: Progress) -> tuple[list[Fold], Callable[[Method], Method]]:
        """The folds, and the tempering that they have had and a full model should have too."""
        folds = train_folds(self.fit, self._examples, self.taught, self._way.folds, progress)
        tempered = temper(self._core, folds, self.twins) if self._way.tempered else lambda it: it
        return [fold._replace(method=tempered(fold.method)) for fold in folds], tempered
