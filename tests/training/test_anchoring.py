import numpy as np
from scipy.spatial.transform import Rotation

from facewire.core.judge import Sighting
from facewire.core.locator import Fit
from facewire.formats.model import load_model
from facewire.methods.anchors import strangeness
from facewire.training.personal.anchoring import fit_anchors
from facewire.training.personal.examples import Example


def test_a_spot_labelled_near_the_front_holds_in_full_profile():
    core = load_model("generic").core
    face_mm, estimator = core.mask.rest_mm.T[:68], core.locator.estimator
    spots_mm = face_mm[[21, 46]] + [(0, -30, 5), (10, 25, 6)]

    def seen(points_mm, yaw_deg, pitch_deg=0):
        turn = Rotation.from_euler("yx", (yaw_deg, pitch_deg), degrees=True)
        return np.ascontiguousarray(turn.apply(points_mm)[:, :2] + 200, np.float32)

    def example(*angles_deg):
        core_px, blank = seen(face_mm, *angles_deg), Fit(*[None] * len(Fit._fields))
        fit = blank._replace(
            points_px=core_px, placement=estimator.read(core_px)[0], clear=np.ones(68)
        )
        return Example(None, Sighting(fit, 9.0, None), seen(spots_mm, *angles_deg))

    anchors = fit_anchors(estimator, [example(y, p) for y in (-30, 0, 30) for p in (-10, 10)])
    for yaw_deg in -85, 85:
        misses_mm = anchors.place(seen(face_mm, yaw_deg)) - seen(spots_mm, yaw_deg)
        assert np.abs(misses_mm).max() < 2
    assert strangeness(3 * seen(face_mm, 30, 10) + 7, anchors.unit_shapes) < 0.01
    assert strangeness(seen(face_mm, 85), anchors.unit_shapes) > 0.2
    assert np.allclose(anchors.share(np.ones(68, np.float32)), 1)
