import numpy as np

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model
from facewire.formats.outputs.drawing import draw_face, draw_result
from facewire.formats.outputs.overlay import overlay_writer
from facewire.mask.channels import CHANNELS
from facewire.tracking.result import Face, Gaze, Pose, Result


def test_hidden_points_are_dim_and_the_nose_axis_follows_the_yaw():
    image = np.zeros((300, 300, 3), np.uint8)
    points = np.array([[20, 20], [280, 280]], np.float32)
    face = Face(1, 1, points, np.array([0.9, 0.1]), Pose(-90, 0, 0, np.zeros(3)))
    draw_face(image, face, load_model("generic"))
    assert image[20, 20, 1] > 2 * int(image[280, 280, 1]) > 0
    assert image[150, 60].argmax() == 0 and not image[150, 240].any()


def test_gaze_is_drawn_from_the_irises_and_a_channel_fills_its_own_side():
    def drawn(**channels):
        image, points = np.zeros((480, 640, 3), np.uint8), np.float32([[300, 100], [500, 300]])
        face = Face(1, 1, points, pose=Pose(0, 0, 0, np.zeros(3)), gaze=Gaze(0, 30, 30))
        face.irises = np.float32([[350, 170], [450, 170]])
        face.expression = dict.fromkeys(CHANNELS, 0.0) | channels
        draw_result(image, Result(0, 0, [face]), load_model("generic"))
        return image

    calm = drawn()
    assert calm[130, 350, 2] > 200 and not calm[210, 350].any()
    right, left = (np.argwhere(drawn(**{f"eyeBlink{it}": 1}) != calm) for it in ("Right", "Left"))
    assert right[:, 1].max() < left[:, 1].min() < 300 and right[0, 0] == left[0, 0]


def test_odd_and_changing_sizes_and_a_clock_that_steps_back(tmp_path):
    with (
        (tmp_path / "a.mp4").open("wb") as file,
        overlay_writer(file, load_model("generic"), 1) as write,
    ):
        for time_ms, size in ((0, (75, 101)), (100, (200, 50)), (40, (75, 101)), (500, (99, 99))):
            write(
                DecodedFrame(0, time_ms, np.full((*size, 3), 200, np.uint8)), Result(0, time_ms, [])
            )
    frames = list(read_frames(tmp_path / "a.mp4"))
    assert [frame.time_ms for frame in frames] == [0, 100, 101, 500]
    assert all(frame.image.shape == (76, 102) and frame.image[50, 9] > 190 for frame in frames)
