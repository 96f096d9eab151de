"""The 3D head in the studio, and the two examples, judged by what the browser shows."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from facewire import Tracker
from facewire.assets import WEB_FOLDER
from facewire.shapes.scheme import IBUG68
from harness.serving import serving, wait_until
from tests.clients.studio import expect_dots, figure, open_view, press
from tests.staging import stage

ROLL_DEG = 20
SHOW_HEAD = """async () => {
  const { headView } = await import("/static/studio/head/view.js");
  window.head = headView(new AbortController().signal);
  head.element.style = "width: 360px; height: 440px";
  document.querySelector("main").replaceChildren(head.element);
}"""
# The served head in green, on a skeleton whose joints are turned, with its targets renamed.
RIG_AN_AVATAR = """async (url) => {
  const THREE = await import("three");
  const { GLTFLoader } = await import("three/addons/loaders/GLTFLoader.js");
  const { GLTFExporter } = await import("three/addons/exporters/GLTFExporter.js");
  const { geometry, material, morphTargetDictionary, matrix } =
    (await new GLTFLoader().loadAsync(url)).scene.getObjectByName("head");
  const upright = new THREE.Matrix4().makeRotationX(Math.PI);
  for (const shape of [geometry.attributes, geometry.morphAttributes]) {
    for (const it of [shape.position].flat()) it.applyMatrix4(matrix);
    for (const it of [shape.normal].flat()) it.applyMatrix4(upright);
  }
  material.color.set(0xa0ffa0);
  const fours = (first) => Array(geometry.attributes.uv.count).fill([first, 0, 0, 0]).flat();
  geometry.setAttribute("skinIndex", new THREE.Uint16BufferAttribute(fours(1), 4));
  geometry.setAttribute("skinWeight", new THREE.Float32BufferAttribute(fours(1), 4));
  const mesh = new THREE.SkinnedMesh(geometry, material);
  const [neck, head] = [new THREE.Bone(), new THREE.Bone()];
  mesh.morphTargetDictionary = Object.fromEntries(Object.entries(morphTargetDictionary).map(
    ([name, i]) => ["face." + name.replace(/Left$/, "_L").replace(/Right$/, "_R"), i]));
  head.name = "Rig_Head";
  neck.add(head).rotation.set(0.3, 1.5, 0);
  head.rotation.set(0, 0, 1);
  const avatar = new THREE.Group().add(mesh, neck).translateY(1.6);
  avatar.updateMatrixWorld();
  mesh.bind(new THREE.Skeleton([neck, head]));
  const glb = await new GLTFExporter().parseAsync(avatar, { binary: true });
  const input = document.querySelector("input"), files = new DataTransfer();
  files.items.add(new File([glb], "avatar.glb"));
  input.files = files.files;
  await input.onchange();
}"""


@pytest.fixture(scope="module")
def frame(portrait):
    """A smiling face, tilted clockwise, away from the middle."""
    tilt = cv2.getRotationMatrix2D((380, 220), -ROLL_DEG, 1)
    upright = stage(portrait, (380, 220, 160))
    return cv2.cvtColor(cv2.warpAffine(upright, tilt, (640, 480)), cv2.COLOR_GRAY2BGR)


@pytest.fixture(scope="module")
def equipment(frame):
    return [frame] * 3, True


@pytest.fixture(scope="module")
def example_urls(npm_install, tmp_path_factory):
    """As the docs say: the examples beside three.js, on an origin that the server allows."""
    folder = npm_install("three")
    shutil.copytree(WEB_FOLDER.parent / "examples", folder, dirs_exist_ok=True)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        Thread(target=files.serve_forever, daemon=True).start()
        origin, data = f"http://127.0.0.1:{files.server_port}", tmp_path_factory.mktemp("data")
        with serving(data, "--allowed-origins", origin, job_worker=False) as server:
            yield origin, server.url
        files.shutdown()


def picture_of(element):
    return cv2.imdecode(np.frombuffer(element.screenshot(), np.uint8), cv2.IMREAD_COLOR)


def drawn(element, holds):
    """Waits until the head that is drawn, when tracked in its turn, satisfies `holds`."""
    return wait_until(lambda: any(map(holds, Tracker().update(picture_of(element)).faces)))


def smiles_tilted(face, sign=1):
    tilted = abs(sign * face.pose.roll - ROLL_DEG) < 7
    return tilted and face.expression["mouthSmileLeft"] > 0.4


def test_the_studio_s_head_copies_the_camera_s_face(page, server):
    page.goto(server.url)
    head = page.locator(".head")
    drawn(head, lambda face: abs(face.pose.roll) < 4 and face.expression["mouthSmileLeft"] < 0.2)
    press(page, "Start camera")
    drawn(head, partial(smiles_tilted, sign=-1))
    page.keyboard.press("f")  # the mirror
    drawn(head, smiles_tilted)
    page.set_viewport_size({"width": 360, "height": 740})
    for part in head, page.locator(".pane").last, figure(page, "Yaw"):
        expect(part).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("h")
    expect(head).to_be_hidden()
    expect_dots(page, 68)


def test_it_turns_looks_and_winks_the_way_that_it_is_told(page, server):
    def show(yaw=0, pitch=0, **expression):
        pose = {"facing": {"yaw": yaw, "pitch": pitch}, "roll": 0, "position_mm": [0, 0, 600]}
        page.evaluate("(face) => head.update(face)", {"pose": pose, "expression": expression})
        return page.locator(".head")

    open_view(page, server, "library")
    expect(page.get_by_role("heading", name="Models")).to_be_visible()
    page.evaluate(SHOW_HEAD)
    drawn(show(yaw=30, pitch=15), lambda it: it.pose.yaw > 20 and it.pose.pitch > 7)
    drawn(show(eyeLookOutLeft=0.7, eyeLookInRight=0.7), lambda it: it.gaze and it.gaze.yaw > 12)
    drawn(
        show(eyeBlinkLeft=1),
        lambda it: it.expression["eyeBlinkLeft"] > 0.5 > it.expression["eyeBlinkRight"],
    )


def test_the_head_is_fetched_with_the_token(page, locked_server):
    page.goto(locked_server.studio_url)
    expect(page.get_by_role("img", name="3D head")).to_be_visible()


def test_the_glasses_sit_on_the_eyes(page, example_urls, frame):
    def plastic():
        return cv2.inRange(picture_of(page.locator("canvas")), (150, 0, 235), (190, 20, 255))

    page.goto("{}/glasses.html?server={}".format(*example_urls))
    wait_until(lambda: plastic().any())
    contours, _ = cv2.findContours(~plastic(), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    lenses = [it[:, 0].mean(axis=0) for it in contours if 1000 < cv2.contourArea(it) < 4000]
    [face] = Tracker().update(frame).faces
    eyes = [face.points[IBUG68.select(it)].mean(axis=0) for it in ("eye_right", "eye_left")]
    assert np.array(sorted(map(tuple, lenses))) == pytest.approx(np.array(eyes), abs=9)


def test_the_served_head_and_a_rigged_avatar_copy_the_face(page, example_urls):
    page.goto("{}/avatar.html?server={}".format(*example_urls))
    canvas = page.locator("canvas")
    drawn(canvas, smiles_tilted)
    page.evaluate(RIG_AN_AVATAR, f"{example_urls[1]}/v1/models/generic/head.glb")
    wait_until(lambda: picture_of(canvas).mean(axis=(0, 1)).argmax() == 1)  # it is green
    drawn(canvas, smiles_tilted)
