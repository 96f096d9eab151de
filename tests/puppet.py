"""The portrait, moved and stretched in known ways, so that any spot on it has exact labels."""

import cv2
import numpy as np

from facewire import Tracker
from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.shapes.scheme import PointScheme

UNIT_PX = 60  # about, in the portrait
MIDDLE_PX = np.array((225, 120))


def labels_of(images, points_px, numbers, scheme=None):
    scheme = scheme or PointScheme(tuple(f"p{n}" for n in range(points_px.shape[1])))
    shown = np.zeros(len(scheme), bool)
    frames = (LabelledFrame(f"frame{n:05}.png", images[n], points_px[n], shown, n) for n in numbers)
    return Labels(scheme, tuple(frames))


def tracked(model, images, **options):
    tracker = Tracker(model, **options)
    return np.array([tracker.update(image).faces[0].points for image in images])


def median_percent(points_px, truth_px, unit_px=UNIT_PX):
    return 100 * np.median(np.linalg.norm(points_px - truth_px, axis=-1)) / unit_px


class Puppet:
    """Its first two spots are painted moles; then come the forehead, a cheek and the lips."""

    def __init__(self, portrait, count=48):
        gray = cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY)
        face_px = Tracker().update(gray).faces[0].points
        moles_px = np.round([(face_px[2] + face_px[31]) / 2, (face_px[12] + face_px[54]) / 2])
        for mole in moles_px.astype(int).tolist():
            cv2.circle(gray, mole, 2, 40, -1, cv2.LINE_AA)
        others_px = face_px[[21, 46, 48, 51, 54, 57]] + np.outer((-12, 12, 1, 1, 1, 1), (0, 1))
        matrices = [self._matrix(2 * np.pi * n / count) for n in range(count)]
        self.images = [cv2.warpAffine(gray, matrix, (256, 256)) for matrix in matrices]
        spots_px = np.c_[np.r_[moles_px, others_px], np.ones(8)]
        self.spots_px = np.array([spots_px @ matrix.T for matrix in matrices], np.float32)

    def labels(self, points=slice(None), numbers=range(0, 48, 6)):
        return labels_of(self.images, self.spots_px[:, points].copy(), numbers)

    @staticmethod
    def _matrix(phase):
        turn = cv2.getRotationMatrix2D((0, 0), 8 * np.sin(phase), 1)[:, :2]
        linear = turn * (1 + 0.08 * np.cos(2 * phase), 1)
        middle_px = 128 + 10 * np.array((np.sin(2 * phase), np.cos(phase)))
        return np.c_[linear, middle_px - linear @ MIDDLE_PX]
