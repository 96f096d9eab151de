"""How near the dense head's first vertices lie to the tracked points, on the real clips.

python -m benchmarks.mesh
"""

import math
import time

import numpy as np

from benchmarks.cases import real_clips
from facewire import Tracker
from facewire.core.frame import Canvas
from facewire.formats.media.video import read_frames
from facewire.mask.mesh_file import load_mesh
from facewire.shapes.scheme import IBUG68

POINTS = len(IBUG68)
INNER = slice(len(IBUG68.select("jaw")), POINTS)
CORNERS = IBUG68.select("eye_right_outer", "eye_left_outer")


def misses_percent(face, mesh_mm, size_px):
    """Of the inner points, in percent of the face unit."""
    focal_px, matrix = Canvas.of_size(*size_px).camera.focal_px, face.pose.matrix
    placed_mm = mesh_mm[:POINTS] @ matrix[:3, :3].T + matrix[:3, 3]
    points_px = focal_px * placed_mm[:, :2] / placed_mm[:, 2:] + (np.array(size_px) - 1) / 2
    unit_px = focal_px * math.dist(*mesh_mm[CORNERS]) / face.pose.position_mm[2]
    return 100 * np.linalg.norm(points_px - face.points, axis=1)[INNER] / unit_px


def main():
    print("clip: median miss of mesh_mm() and of head.glb, in % of the face unit; ms a call")
    mesh, figures = load_mesh(), []
    for clip in real_clips():
        tracker, own, served, costs_ms = Tracker(), [], [], []
        for frame in read_frames(clip):
            for face in tracker.update(frame.image, frame.time_ms).faces:
                start_s = time.thread_time()
                if (mesh_mm := face.mesh_mm()) is not None:
                    costs_ms.append(1000 * (time.thread_time() - start_s))
                    levels, size_px = list(face.expression.values()), frame.image.shape[::-1]
                    morphed_mm = mesh.rest_mm[:POINTS] + np.tensordot(
                        levels, mesh.movements_mm[:, :POINTS], 1
                    )
                    own.append(misses_percent(face, mesh_mm, size_px))
                    served.append(misses_percent(face, morphed_mm, size_px))
        figures.append([np.median(it) for it in (own, served, costs_ms)])
        print(f"{clip.name}:", np.round(figures[-1], 2).tolist(), flush=True)
    print("mean:", np.mean(figures, axis=0).round(2).tolist())


if __name__ == "__main__":
    main()
