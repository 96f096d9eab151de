"""The points of a model that does not simply give the core's."""

import numpy as np

from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.model import FOLLOW_DRIFT
from facewire.held import Held, fetch, hold
from facewire.mask.head import Head, carry, place_hidden
from facewire.methods.base import Method
from facewire.tracking.model import Model
from facewire.tracking.record import put_points
from facewire.tracking.smoothing import Smoother, smooth
from facewire.types import Floats, Points


class OwnPoints:
    """One face's. `refit` comes before the mask is fitted, and `place` after."""

    @staticmethod
    def of(model: Model, head: Held[Head], start_px: Points | None) -> "OwnPoints | None":
        if model.locator is not model.core.locator:
            return _OnOwnLocator(model, start_px, head)
        return None if type(model.method) is Method else OwnPoints(model, start_px)

    def __init__(self, model: Model, start_px: Points | None) -> None:
        self._follower = model.method.follower(model.locator, start_px)
        self._smoother = Smoother.of(len(model.scheme)) if self._follower.needs_smoothing else None

    def refit(self, frame: Frame, seen: Held[Sighting], guess_px: Points, found_px: Points) -> bool:
        """Whether the method has put in `found_px` its own idea of the core's points."""
        self._seen = seen
        if (refitted_px := self._follower.refit(seen, guess_px)) is not None:
            found_px[:] = refitted_px
        return refitted_px is not None

    def place(self, frame: Frame, steady_px: Points, mask_fits: bool, since_s: float) -> None:
        points_px, visibility = self._follower.place(frame, self._seen, steady_px, since_s)
        if self._smoother:
            points_px = smooth(
                self._smoother, fetch(self._seen).fit, points_px, visibility, since_s
            )
        self._placed = points_px, visibility

    def result(self) -> tuple[Points, Floats]:
        points_px, visibility = map(np.empty_like, self._placed)
        put_points(points_px, visibility, *self._placed)
        return points_px, visibility


class _OnOwnLocator(OwnPoints):
    """A stored model stands on the locator that it was trained on, beside a newer core."""

    def __init__(self, model: Model, start_px: Points | None, head: Held[Head]) -> None:
        super().__init__(model, start_px)
        self._locator, self._head = model.locator, head
        self._steadier = Smoother.of(model.locator.point_count)
        self._found_px: Points | None = None
        self._mirrored = self._mask_fits = False

    def refit(self, frame: Frame, seen: Held[Sighting], guess_px: Points, found_px: Points) -> bool:
        sighting, guess_px = fetch(seen), guess_px.copy()
        if self._found_px is not None:
            moving_s = frame.elapsed_s if self._mask_fits else 0.0
            carry(self._head, *frame.canvas.camera, moving_s, self._found_px, guess_px)
        fit = self._locator.locate(frame, guess_px, self._mirrored)
        if fit is None or fit.drift > FOLLOW_DRIFT:
            fit = self._locator.locate(frame, sighting.fit.points_px, self._mirrored)
        self._sighting = sighting._replace(fit=fit or sighting.fit)
        self._mirrored = self._sighting.fit.mirrored
        self._found_px = self._sighting.fit.points_px.copy()
        super().refit(frame, hold(self._sighting), guess_px, self._found_px)
        return False

    def place(self, frame: Frame, steady_px: Points, mask_fits: bool, since_s: float) -> None:
        fit, _, visibility = self._sighting
        found_px = fit.points_px if self._found_px is None else self._found_px
        steady_px = smooth(self._steadier, fit, found_px, fit.clear, since_s)
        self._mask_fits = mask_fits
        if mask_fits:
            place_hidden(self._head, steady_px, visibility)
        super().place(frame, steady_px, mask_fits, since_s)
