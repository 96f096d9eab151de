"""The bundled models' trainer, on a sixtieth of its data and steps."""

import numpy as np

from facewire import Tracker
from facewire.core.frame import Frame
from facewire.core.model import FIND_DRIFT
from facewire.core.observer import Observer
from facewire.formats.model import model_bytes, read_model
from facewire.held import fetch
from facewire.methods.base import Method
from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.tracking.model import Model
from facewire.training.generic.core import Build


def test_a_tiny_run_gives_a_core_that_locates_and_reads_a_real_face(shared, portrait):
    core = Build(shared / "data", print, effort=1 / 60).models()[0]
    core = read_model(model_bytes(Model(IBUG68, {}, core, core.locator, Method()), True), True).core
    [face], frame = Tracker().update(portrait).faces, Frame.still(portrait)
    start_px = Similarity(1 + 0j, 6 + 4j)(face.points)
    observer = Observer(core.parts)
    sighting = observer.sight(frame, start_px, FIND_DRIFT)
    assert np.linalg.norm(sighting.fit.points_px - face.points, axis=1)[17:].mean() < 3.5
    assert sighting.log_odds > 0
    observer.read(frame)
    assert np.abs(fetch(observer.reading).irises_px - face.irises).max() < 4
