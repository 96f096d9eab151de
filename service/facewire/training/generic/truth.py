"""What the reader should answer of each still, rendered or photographed."""

from typing import NamedTuple

import numpy as np

from facewire.mask.channels import select_channels
from facewire.training.generic.heads import Heads
from facewire.training.generic.material import Material
from facewire.training.generic.photo_labels import calibrated_expressions, estimated_gazes
from facewire.types import Flags, Floats, Indices

LOOKS_SHUT = 0.88  # the blink shape's weight at which an eye cannot be told from a shut one


class Truth(NamedTuple):
    """For each still of the renders, and then of the photographs."""

    expressions: Floats
    gazes: Floats
    from_photo: Flags
    people: Indices


def truth_of(material: Material, heads: Heads) -> Truth:
    renders, photos = material.renders, [it.photo for it in material.photos if it.photo]
    expressions = np.r_[[it.expression for it in renders], calibrated_expressions(photos)]
    expressions[:, select_channels("eyeLook")] = 0
    blinks = np.s_[: len(renders), select_channels("eyeBlink")]
    expressions[blinks] = (expressions[blinks] / LOOKS_SHUT).clip(0, 1)
    gazes = estimated_gazes(photos, heads.mean_cm[heads.landmarks])[:, None].repeat(2, axis=1)
    people = np.r_[[it.sitter for it in renders], renders[-1].sitter + 1 + np.arange(len(photos))]
    from_photo = np.arange(len(people)) >= len(renders)
    return Truth(expressions, np.r_[[it.gazes for it in renders], gazes], from_photo, people)
