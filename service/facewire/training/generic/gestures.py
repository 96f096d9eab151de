"""What a rendered face does: its expression, and where its eyes look."""

import numpy as np
from numpy.random import Generator

from facewire.mask.channels import CHANNELS, FULL_LOOK_DEG, select_channels
from facewire.types import Floats

# For each part of the face: the chance that it moves, and its movements with their odds. Channels
# that are written together move together, as they do on real faces. A plain name is a pair.
_PARTS: tuple[tuple[float, dict[str, float]], ...] = (
    (0.3, {"jawOpen": 10, "jawOpen mouthClose": 2, "jaw": 3, "jawForward": 1.5}),
    (
        0.62,
        {"mouthSmile": 3, "mouthSmile cheekSquint": 2, "mouthSmile cheekSquint mouthUpperUp": 0.5}
        | {"mouthPucker": 1.5, "mouthFunnel": 1.5, "mouth": 2, "cheekPuff": 1, "mouthDimple": 1.3}
        | {"mouthFrown": 1.5, "mouthFrown mouthShrugLower": 1, "mouthPress": 1.3}
        | {"mouthShrugLower": 0.6, "mouthShrugLower mouthShrugUpper": 1}
        | {"mouthPress mouthShrugLower": 0.5, "mouthRollLower": 0.8, "mouthRollUpper": 0.3}
        | {"mouthRollLower mouthRollUpper": 0.8, "mouthStretch": 1.3, "mouthLowerDown": 1.3}
        | {"mouthStretch mouthLowerDown": 0.6, "mouthUpperUp": 1.6},
    ),
    (0.1, {"noseSneer": 2, "noseSneer browDown eyeSquint cheekSquint": 1, "cheekSquint": 0.5}),
    (
        0.4,
        {"browDown": 3, "browDown eyeSquint": 1, "browInnerUp": 2, "browInnerUp browDown": 1}
        | {"browOuterUp": 2, "browInnerUp browOuterUp": 2, "browInnerUp browOuterUp eyeWide": 1},
    ),
    (0.33, {"eyeBlink": 4, "eyeSquint": 1.5, "eyeWide": 1.5}),
)
# The chance that a movement takes one side of the face; it is 0.1 for the others.
_ONE_SIDED = {"mouth": 1, "jaw": 1, "eyeBlink": 0.4, "mouthSmile": 0.4}
_ONE_SIDED |= {"browOuterUp": 0.7, "mouthUpperUp": 0.6}
_AT_REST, _CROSSED, _AT_THE_CAMERA = 0.12, 0.05, 0.2  # shares of all faces
_MOST_LOOK_DEG = np.array((36, 26))
_JAW_OPEN, _MOUTH_CLOSE = CHANNELS.index("jawOpen"), CHANNELS.index("mouthClose")


def random_expression(rng: Generator) -> Floats:
    weights = np.zeros(len(CHANNELS), np.float32)
    for chance, movements in _PARTS if rng.random() > _AT_REST else ():
        if rng.random() < chance:
            odds = np.array(list(movements.values()))
            movement = str(rng.choice(list(movements), p=odds / odds.sum()))
            alone = rng.random() < _ONE_SIDED.get(movement, 0.1)
            sides = [str(rng.choice(("Left", "Right")))] if alone else ["Left", "Right"]
            strength = rng.uniform(0.1, 1.7 if movement == "eyeBlink" else 1.1)
            for name in movement.split():
                own = [name] if name in CHANNELS else [name + side for side in sides]
                share = rng.uniform(0.6, 1.1) if " " in movement else 1
                weights[select_channels(*own)] = min(strength * share, 1)
    weights[_JAW_OPEN] *= rng.uniform(0.2, 1)
    weights[_MOUTH_CLOSE] = min(
        weights[_MOUTH_CLOSE], weights[_JAW_OPEN]
    )  # or the lips would cross
    return weights


def random_looks_deg(rng: Generator, camera_deg: Floats) -> Floats:
    """Each eye's yaw and pitch within the head, the right first; `camera_deg` looks at the lens."""
    kind = rng.random()
    look_deg = rng.uniform(-1, 1, 2) * _MOST_LOOK_DEG * rng.choice((0.5, 1, 1))
    if kind < _AT_THE_CAMERA and (abs(camera_deg) < _MOST_LOOK_DEG).all():
        look_deg = camera_deg + rng.normal(0, 3, 2)
    inwards_deg = rng.uniform(10, 35) if kind > 1 - _CROSSED else 0
    if inwards_deg:
        look_deg *= (0.2, 0.6)
    return np.asarray(look_deg + np.array(((inwards_deg, 0), (-inwards_deg, 0))), np.float32)


def with_looks(expression: Floats, looks_deg: Floats) -> Floats:
    """The eyeLook channels, whose shapes make the lids follow the eyes."""
    expression = expression.copy()
    for side, inwards, (yaw_deg, pitch_deg) in zip(
        ("Right", "Left"), (1, -1), looks_deg, strict=True
    ):
        turns = {
            "In": inwards * yaw_deg,
            "Out": -inwards * yaw_deg,
            "Up": pitch_deg,
            "Down": -pitch_deg,
        }
        for way, turn_deg in turns.items():
            expression[CHANNELS.index(f"eyeLook{way}{side}")] = max(turn_deg, 0) / FULL_LOOK_DEG
    return expression
