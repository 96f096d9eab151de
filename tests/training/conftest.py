import numpy as np
import pytest

from facewire.formats.media.video import read_frames
from tests.puppet import Puppet, tracked


@pytest.fixture(scope="session")
def puppet(portrait):
    return Puppet(portrait)


@pytest.fixture(scope="session")
def talk(clip):
    """The clip's frames, the generic model's points in them, and the face unit in pixels."""
    images = [frame.image for frame in read_frames(clip)]
    points_px = tracked("generic", images, smoothing=False)
    return images, points_px, np.linalg.norm(points_px[:, 36] - points_px[:, 45], axis=1).mean()
