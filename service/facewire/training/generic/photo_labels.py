"""The labelling model's expressions and irises, put on the scale of the rendered heads."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from facewire.core.eyes import EYE_POINTS, INNER_CORNER
from facewire.mask.channels import select_channels
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.photos import Photo
from facewire.training.generic.stills import INNER
from facewire.types import Doubles, Floats

# That model reads something into most resting faces, and hardly reaches 1. So a channel's rest is
# the label that this share of people stay under, and its full movement that of one in a thousand.
_RESTING, _RESTING_IN_SMILES, _FULL = 0.72, 0.45, 0.999
_IN_SMILES = select_channels("mouthSmile", "mouthUpperUp", "mouthLowerDown")  # half of photographs
_SMILES, _FULL_SMILE = select_channels("mouthSmile"), 0.88  # the labels level off from here
_WIDE_OPEN = 0.28
# It takes full lips for a pucker, and a short chin for a raised one.
_BY_BUILD, _RESTING_BY_BUILD = select_channels("mouthPucker", "mouthShrugLower"), 0.9
# Between these labels lie open eyes, narrow ones and shut ones alike.
_BLINKS, _OPEN, _SHUT = select_channels("eyeBlink"), 0.36, 0.58
# It never moves these. People seldom do in a photograph either, so 0 is nearly always right.
_SELDOM = select_channels("cheekPuff", "jawForward", "jawLeft", "jawRight", "mouthClose")
_LIPS = IBUG68.select("mouth_upper_middle", "mouth_lower_middle")
# How far each movement parts the heads' lips, in face units.
_PARTERS = [
    (select_channels(name), units)
    for name, units in (("jawOpen", 0.36), ("mouthLowerDown", 0.075), ("mouthUpperUp", 0.08))
]
_SHUT_LIPS_UNITS, _MOST_BY_LIP_UNITS = 0.012, 0.025
EYE_RADIUS_UNITS = 0.12  # from the point that an eye turns about to its pupil: 11 mm
_IRIS_ERROR_UNITS = 0.012
_AT_THE_CAMERA = np.array((0.085, 0.06))  # a gaze this near to it is taken to be on it


def calibrated_expressions(photos: list[Photo]) -> Floats:
    """NaN where a channel is not known."""
    raw = np.array([photo.expression for photo in photos])
    rests, fulls = np.nanquantile(raw, (_RESTING, _FULL), axis=0)
    rests[_IN_SMILES] = np.nanquantile(raw[:, _IN_SMILES], _RESTING_IN_SMILES, axis=0)
    fulls[_SMILES] = _FULL_SMILE
    rests[_BY_BUILD] = np.nanquantile(raw[:, _BY_BUILD], _RESTING_BY_BUILD, axis=0)
    levels: Floats = ((raw - rests) / (fulls - rests).clip(0.4)).clip(0, 1).astype(np.float32)
    levels[:, _SELDOM] *= 0
    smiles = levels[:, _SMILES]
    lids = raw[:, _BLINKS]
    shut = np.where(lids.mean(axis=1) > _SHUT, 1, np.nan)[:, None]
    levels[:, _BLINKS] = np.where(lids < _OPEN, 0, shut)

    def of(name: str) -> Floats:
        return np.asarray(levels[:, select_channels(name)])

    # Nor does it move these, but FACS says what they come with: a raised cheek narrows the eye
    # above a smile, and a wrinkled nose lowers the brow and lifts the lip.
    narrowed = ((raw[:, select_channels("eyeSquint")] - 0.25) / 0.45).clip(0, 1)
    raised = of("mouthSmile") ** 2 * narrowed
    wrinkled = np.sqrt(of("browDown") * of("mouthUpperUp")) * (1 - of("mouthSmile"))
    scowling = of("browDown") > 0.2
    levels[:, select_channels("cheekSquint")] = np.where(scowling & (raised < 0.3), np.nan, raised)
    levels[:, select_channels("noseSneer")] = np.where(
        scowling & (wrinkled < 0.1), np.nan, wrinkled
    )
    levels[:, select_channels("eyeLook")] = 0
    _part_lips(levels, np.array([np.ptp(it.points_px[_LIPS, 1]) / it.unit_px for it in photos]))
    # It takes the narrow eyes of a smile for lowered brows, and shut ones for raised brows.
    levels[:, select_channels("browDown")] *= 1 - of("mouthSmile")
    levels[np.ix_(lids.max(axis=1) > _OPEN, select_channels("browOuterUp", "browInnerUp"))] = np.nan
    # Its labels leap from 0 to near 1, so one that is half way is a plain smile already.
    levels[:, _SMILES] = smiles * (2 - smiles)
    return levels


def _part_lips(levels: Floats, gaps_units: Doubles) -> None:
    """It hardly moves for speech. But lips that are apart were parted by something."""
    made_units = sum(levels[:, it].mean(axis=1) * units for it, units in _PARTERS)
    left_units = (gaps_units - _SHUT_LIPS_UNITS - made_units).clip(0)
    by_lip_units = (left_units / 2).clip(0, _MOST_BY_LIP_UNITS)
    for (channels, units), own in zip(
        _PARTERS, (left_units - by_lip_units, by_lip_units), strict=False
    ):
        levels[:, channels] = (levels[:, channels] + own[:, None] / units).clip(0, 1)


def estimated_gazes(photos: list[Photo], marks_cm: Floats) -> Floats:
    """(photos, 2): x and y of the gaze as a unit vector, from the irises and the eyes' corners.

    Where the eyeballs lie behind those corners is learned from the photographs themselves, since
    more people look at the camera than at any other place.
    """
    turns = np.array([head_rotation(photo, marks_cm)[:2] for photo in photos])
    corners = EYE_POINTS[:, [0, INNER_CORNER]].ravel()
    seen = [
        (it.irises_px.mean(axis=0) - it.points_px[corners].mean(axis=0)) / it.unit_px
        for it in photos
    ]
    offsets, known = np.array(seen, np.float64), ~np.isnan(seen).any(axis=1)

    def misses(behind: Doubles) -> Doubles:
        return np.asarray((offsets[known] - turns[known, :, 1:] @ behind).ravel())

    behind = least_squares(misses, (0, 0), loss="arctan", f_scale=_IRIS_ERROR_UNITS).x
    gazes = np.asarray((offsets - turns[:, :, 1:] @ behind) / EYE_RADIUS_UNITS, np.float32)
    at_the_camera = np.linalg.norm(gazes / _AT_THE_CAMERA, axis=1) < 1
    at_the_camera &= [it.expression[_BLINKS].max() < _WIDE_OPEN for it in photos]
    gazes[:, 1] = np.nan  # lids hide the iris, and so its height tells too little
    gazes[at_the_camera] = 0
    return gazes


def head_rotation(photo: Photo, marks_cm: Floats) -> Doubles:
    solid, head = np.c_[photo.points_px, photo.depths_px][INNER], marks_cm[INNER]
    turn = Rotation.align_vectors(solid - solid.mean(axis=0), head - head.mean(axis=0))[0]
    return np.asarray(turn.as_matrix())
