"""The SDK as an npm package: packed, installed elsewhere, and checked by TypeScript."""

import json
import os
import shutil
import subprocess
from importlib.metadata import version

import pytest

from facewire.assets import WEB_FOLDER

USE = """import { FaceStream, type Channel } from "facewire";

declare const camera: MediaStream;
const smile: Channel = "mouthSmileLeft";
const stream = new FaceStream(camera, {
  server: "http://localhost:8000",
  fields: ["pose", "expression"],
  onResult({ faces: [face] }, { delayMs }) {
    const readings: (number | undefined)[] = [face.pose?.facing.yaw, face.expression?.[smile]];
    // @ts-expect-error: it is not a channel
    face.expression?.tongueOut;
    // @ts-expect-error: it was not asked for
    face.points;
  },
});
const taken: Promise<boolean> = stream.setNeutral();
new FaceStream(camera, { onResult: ({ faces }) => faces[0].points[0][1] + faces[0].id });
"""


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """A project that has installed the packed SDK."""
    if not shutil.which("npm") and not os.environ.get("CI"):
        pytest.skip("npm is not on the PATH")
    folder = tmp_path_factory.mktemp("app")
    (folder / "package.json").write_text('{"type": "module"}')
    packed = run(folder, "npm", "pack", "--silent", WEB_FOLDER).strip()
    run(folder, "npm", "install", "--offline", "--no-audit", f"./{packed}")
    return folder


def check_types(app, source):
    (app / "app.ts").write_text(source)
    tsc = ("npx", "--yes", "--prefer-offline", "--package", "typescript@7", "tsc")
    run(app, *tsc, "--strict", "--noEmit", "--module", "nodenext", "app.ts")


def test_an_app_imports_it_and_passes_strict_typescript(app):
    check_types(app, USE)
    script = "import('facewire').then((sdk) => console.log(Object.keys(sdk).join()))"
    assert run(app, "node", "--eval", script).strip() == "FaceStream"  # as a server render would
    installed = json.loads((app / "node_modules" / "facewire" / "package.json").read_text())
    assert installed["version"] == version("facewire")
