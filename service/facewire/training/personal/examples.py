"""Labelled frames, each with the face that the core sees there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.model import FIND_DRIFT
from facewire.errors import InputError
from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.tracking.tracker import MAX_FACES
from facewire.types import Flags, Points, Progress, Shapes

_FEWEST_FRAMES, _MOST_EXAMPLES = 10, 2400
_ON_THE_FACE = 1.6  # in face units, from the middle of a face to the middle of its labels


@dataclass(frozen=True, eq=False)
class Example:
    """A face, and where the model's points should be on it."""

    frame: Frame
    sighting: Sighting
    points_px: Points  # NaN where unknown

    def misses_percent(self, points_px: Points) -> Points:
        """From the labels to these points, in percent of the face unit."""
        return (points_px - self.points_px) * np.float32(100 / self.sighting.fit.placement.scale)

    def with_points(self, points_px: Points) -> Self:
        return replace(self, points_px=points_px.astype(np.float32))

    def without(self, unknown: Flags) -> Self:
        return self.with_points(np.where(unknown[:, None], np.nan, self.points_px))

    @property
    def hidden(self) -> Flags:
        return np.zeros(len(self.points_px), bool)


@dataclass(frozen=True, eq=False)
class LabelledExample(Example):
    """One whose points a person placed."""

    source: LabelledFrame

    @property
    def hidden(self) -> Flags:
        return self.source.hidden


def upright(examples: Sequence[Example]) -> tuple[Shapes, Shapes]:
    """The labels and the core's points, on faces of unit size."""
    to_units = [(it.sighting.fit.placement.inverse(), it) for it in examples]
    labels = np.array([to_unit(it.points_px) for to_unit, it in to_units])
    return labels, np.array([to_unit(it.sighting.fit.points_px) for to_unit, it in to_units])


def never_placed(examples: Sequence[Example]) -> Flags:
    return np.asarray(np.isnan([example.points_px[:, 0] for example in examples]).all(axis=0))


def example_count(examples: Sequence[Example], each: int) -> int:
    """So many for each example, up to a limit that bounds time and memory."""
    wanted = each * max(len(examples), _FEWEST_FRAMES)
    return max(min(wanted, _MOST_EXAMPLES), len(examples))


def find_examples(generic: Model, labels: Labels, progress: Progress) -> list[LabelledExample]:
    """One for each frame whose labels lie on a face that the generic model finds."""
    examples = []
    for number, labelled in enumerate(labels.frames):
        progress(number / len(labels.frames), "finding the faces")
        if np.isnan(labelled.points_px).all():
            continue
        # Most pictures hold one face, and looking for more takes far longer.
        if example := _find(generic, labelled, 1) or _find(generic, labelled, MAX_FACES):
            examples.append(example)
    if len(examples) < 2:
        raise InputError(
            f"training needs at least 2 pictures with labels on a face; found {len(examples)}"
        )
    unplaced = never_placed(examples)
    if unplaced.any():
        name = labels.scheme.names[unplaced.argmax()]
        raise InputError(f"the point {name!r} is placed on no face: place it, or remove it")
    return examples


def _example_near(
    generic: Model, labelled: LabelledFrame, near_px: Points
) -> LabelledExample | None:
    frame = Frame.still(labelled.image)
    sighting = generic.core.sight(frame, near_px, FIND_DRIFT)
    if sighting is None or _apart(sighting, labelled.points_px) > _ON_THE_FACE:
        return None
    return LabelledExample(
        frame, sighting, np.array(labelled.points_px, np.float32, order="C"), labelled
    )


def _find(generic: Model, labelled: LabelledFrame, most: int) -> LabelledExample | None:
    faces = Tracker(generic, most, smoothing=False).update(labelled.image).faces
    found = filter(None, (_example_near(generic, labelled, face.points) for face in faces))
    return min(found, key=lambda it: _apart(it.sighting, it.points_px), default=None)


def _apart(sighting: Sighting, points_px: Points) -> float:
    middle = complex(*np.nanmedian(points_px, axis=0))
    return abs(middle - sighting.fit.placement.shift) / sighting.fit.placement.scale
