import os

import cv2
import pytest
from playwright.sync_api import expect

from facewire.formats.media.video import read_frames
from harness.browser import CHROMIUM, chromium, write_camera
from harness.serving import serving

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def footage(clip):
    """The clip's frames at twice the size, in the left part of a 512 × 288 colour picture."""
    images = (cv2.resize(frame.image, None, fx=2, fy=2) for frame in read_frames(clip, colour=True))
    return [cv2.copyMakeBorder(image, 0, 0, 0, 160, cv2.BORDER_CONSTANT) for image in images]


@pytest.fixture(scope="session")
def token():
    return "correct-horse-battery-staple"


@pytest.fixture(scope="package")
def locked_server(tmp_path_factory, token):
    """It needs the token, closes idle streams soon, and lets pages on any origin in."""
    settings = {"allowed_origins": "*", "allowed_hosts": "insecure.test", "idle_s": 3}
    with serving(tmp_path_factory.mktemp("data"), token=token, job_worker=False, **settings) as it:
        yield it


@pytest.fixture(scope="module")
def equipment(footage):
    """What the camera shows, and whether there is WebGL, which in software is costly."""
    return footage[:60], False


@pytest.fixture(scope="module")
def browser(tmp_path_factory, equipment):
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    images, webgl = equipment
    with chromium(write_camera(tmp_path_factory.mktemp("camera") / "a.y4m", images), webgl) as it:
        yield it


@pytest.fixture
def page(browser):
    """A page that may use the camera. A fault in any tab's scripts fails the test."""
    with browser.new_context(permissions=["camera"]) as context:
        context.set_default_timeout(PATIENCE_MS)
        errors = []
        context.on("weberror", lambda it: errors.append(it.error))
        yield context.new_page()
    assert [error.stack for error in errors if error.name != "ApiError"] == []
