"""A real Chromium whose camera shows a clip."""

import shutil
from contextlib import contextmanager

import cv2
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--use-fake-device-for-media-stream",
    "--host-resolver-rules=MAP insecure.test 127.0.0.1",  # loopback, but not a secure origin
)


def write_camera(path, images):
    """Y4M at 30 frames a second. Chromium loops it, so it goes to and fro."""
    height, width = images[0].shape[:2]
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C420jpeg\n".encode())
        for image in images + images[-2:0:-1]:
            file.write(b"FRAME\n" + cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).tobytes())
    return path


@contextmanager
def chromium(camera, webgl=True):
    """Pages get the camera if their context has the permission "camera". WebGL is in software."""
    drawing = "--enable-unsafe-swiftshader" if webgl else "--disable-software-rasterizer"
    flags = [*FLAGS, drawing, f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        try:
            yield browser
        finally:
            browser.close()
