"""What a method of placing points must do. The one here leaves it all to the locator."""

from dataclasses import dataclass

from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Locator
from facewire.held import Held, fetch
from facewire.types import Floats, Points


class Follower:
    """One face's share of a method. Both steps run once for each frame with the face."""

    needs_smoothing = False  # whether what `place` answers is raw

    def refit(self, seen: Held[Sighting], guess_px: Points) -> Points | None:
        """The locator's points, if this method finds them anew; the mask is fitted to these.

        `guess_px` is where the mask's motion has carried the last answer.
        """
        return None

    def place(
        self, frame: Frame, seen: Held[Sighting], steady_px: Points, since_s: float
    ) -> tuple[Points, Floats]:
        """The model's own points and their visibility.

        `steady_px` is the locator's points, smoothed and with hidden points put on the mask.
        `since_s` is infinite in the first frame, and where smoothing is off.
        """
        return steady_px, fetch(seen).visibility


@dataclass(frozen=True, eq=False)
class Method:
    def point_count(self, locator: Locator) -> int:
        """Also the place to check that the method's parts fit `locator`."""
        return locator.point_count

    def core_near(self, points_px: Points) -> Points:
        """Where the locator's points roughly are, given the model's."""
        return points_px

    def follower(self, locator: Locator, start_px: Points | None = None) -> Follower:
        """`start_px` is the model's points, where the user has given them."""
        return Follower()
