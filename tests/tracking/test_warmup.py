import subprocess
import sys

import pytest

from facewire.formats.model import BUNDLED

# In a process of its own, where no other test has loaded a kernel.
SCRIPT = """
import gc, sys
from pathlib import Path
from facewire.compiling import Kernel
from facewire.formats.media.video import read_frames
from facewire.tracker import Tracker, compile_kernels, kernels_cached

def loaded():
    kernels = (it for it in gc.get_objects() if type(it) is Kernel)
    return {(it.__name__, kinds) for it in kernels for kinds in it.signatures}

model, clip = sys.argv[1:]
compile_kernels(model)
before, tracker = loaded(), Tracker(model, max_faces=2)
for frame in read_frames(Path(clip)):
    faces = tracker.update(frame.image * (frame.index != 50)).faces
    units = [face.action_units for face in faces]
    if frame.index == 80:
        tracker.reset(faces[0].points)
print(kernels_cached(tracker.model) and bool(before), sorted(name for name, _ in loaded() - before))
"""


@pytest.mark.parametrize("model", BUNDLED)
def test_a_stream_waits_for_no_kernel_after_the_warm_up(model, clip):
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT, model, clip], capture_output=True, text=True
    )
    assert run.stdout.strip() == "True []", run.stderr
