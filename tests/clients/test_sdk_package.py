"""The SDK as an npm package: packed, installed elsewhere, and checked by TypeScript."""

import json
import os
import shutil
import subprocess
from dataclasses import fields
from importlib.metadata import version

import cv2
import pytest

from facewire import Face, Pose
from facewire.assets import WEB_FOLDER
from facewire.tracking.result import ALL_FIELDS, Facing, Gaze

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


def test_its_types_have_just_the_names_that_python_and_the_server_have(app, http, portrait):
    picture = cv2.imencode(".png", portrait)[1].tobytes()
    answer = http.post("/v1/landmarks?fields=all&mask=true", content=picture)
    (face,) = answer.json()["faces"]
    names = {f"keyof sdk.{it.__name__}": attributes(it) for it in (Face, Pose, Gaze)} | {
        "keyof sdk.Pose['facing']": attributes(Facing),
        "sdk.Field": ALL_FIELDS - {"id", "confidence"},
        "sdk.Channel": face["expression"],
        "sdk.ActionUnit": face["action_units"],
    }
    # A name that is missing from such a literal is an error, and so is one too many.
    lines = [
        f"({json.dumps(dict.fromkeys(each, 0))}) satisfies Record<{kind}, 0>;"
        for kind, each in names.items()
    ]
    lines.append(f"({json.dumps(face)}) satisfies Required<sdk.Face>;")
    check_types(app, "\n".join(['import type * as sdk from "facewire";', *lines]))


def attributes(kind):
    computed = [name for name, member in vars(kind).items() if isinstance(member, property)]
    return [name for name in [it.name for it in fields(kind)] + computed if name[0] != "_"]
