"""The model-labelled photographs."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facewire.mask.channels import CHANNELS
from facewire.shapes.scheme import IBUG68
from facewire.types import Floats, Gray, Points

FOLDERS = "fairface", "fairface-more"
_HELD_OUT = 1 / 14  # the last of each folder are never trained on: the card's figures are theirs
_EYES = IBUG68.select("eye_right"), IBUG68.select("eye_left")
_NOSE_TIP, _LIP_CORNERS = IBUG68.select("nose_tip"), IBUG68.select("lip_corner")
_DARK_LENS = 0.37  # the most that is left of the skin's brightness just under a lens


@dataclass(frozen=True, eq=False)
class Photo:
    image: Gray
    points_px: Points
    depths_px: Floats
    unit_px: float
    yaw_deg: float
    irises_px: Points  # NaN, as is the expression, where the labelling model found no face
    expression: Floats  # with that model's habits
    group: str
    age: str

    def wears_sunglasses(self) -> bool:
        """The labels do not say, and put open eyes behind the lenses."""
        eyes = np.array([self.points_px[eye].mean(axis=0) for eye in _EYES])
        downs = self.points_px[_LIP_CORNERS] - eyes
        lenses = [self._brightness(at) for at in eyes + 0.13 * downs]
        skin = [self._brightness(at) for at in (*(eyes + 0.62 * downs), *self.points_px[_NOSE_TIP])]
        return max(lenses) < _DARK_LENS * float(np.median(skin))

    def _brightness(self, at_px: Floats) -> float:
        return float(np.median(cv2.getRectSubPix(self.image, (25, 11), at_px.tolist())))


def read_photos(data: Path, share: float = 1.0) -> tuple[list[Photo], list[Photo]]:
    """Those to train on, and those held out, of the first `share` of each folder."""
    taught, held_out = [], []
    for folder in FOLDERS:
        photos = _read_folder(data / folder, share)
        first_held = round(len(photos) * (1 - _HELD_OUT))
        taught += photos[:first_held]
        held_out += photos[first_held:]
    return taught, held_out


def _read_folder(folder: Path, share: float) -> list[Photo]:
    labels = dict(np.load(folder / "labels.npz"))
    archives = [zipfile.ZipFile(folder / f"images{n}.zip") for n in range(3)]
    order = list(map(labels["expression_names"].tolist().index, CHANNELS))
    return [
        Photo(
            image=np.asarray(cv2.imdecode(np.frombuffer(archives[n % 3].read(name), np.uint8), 0)),
            points_px=labels["points"][n, :, :2].astype(np.float32),
            depths_px=labels["points"][n, :, 2].astype(np.float32),
            unit_px=float(labels["unit"][n]),
            yaw_deg=float(labels["yaw_deg"][n]),
            irises_px=labels["irises"][n].astype(np.float32),
            expression=labels["expression"][n, order].astype(np.float32),
            group=str(labels["group"][n]).replace("_", " "),
            age=str(labels["age"][n]),
        )
        for n, name in enumerate(labels["name"][: round(share * len(labels["name"]))])
    ]
