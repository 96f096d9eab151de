"""Rebuild the bundled models and their cards: python models_store/rebuild.py ../shared/data"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facewire import Tracker
from facewire.assets import MODELS_FOLDER
from facewire.formats.model import SUFFIX, model_bytes, read_model
from facewire.mask.mesh_file import write_mesh
from facewire.methods.base import Method
from facewire.shapes.scheme import IBUG68
from facewire.tracking.model import Model
from facewire.training.generic.core import Build
from facewire.training.generic.mesh import fit_mesh
from facewire.training.generic.photos import Photo
from facewire.training.generic.stills import INNER

DESCRIPTIONS = {
    "generic": "The default: 68 points on any face, out to full profile, by a boosted hierarchy.",
    "asm": "68 points by a clustered Active Shape Model that adapts to each stream. "
    "It relies on `generic` to find, judge and pose the face.",
}
CREDITS = [
    "FairFace (Kärkkäinen and Joo), CC BY 4.0: 20,400 photographs of adults and children. Their "
    "points, irises and expressions are model-labelled, by MediaPipe Face Mesh and Face "
    "Landmarker (Apache-2.0).",
    "ICT-FaceKit (USC Institute for Creative Technologies), MIT: the shapes and expressions of "
    "82 heads, which training mixes and renders.",
    "Face Research Lab London Set (DeBruine and Jones), CC BY 4.0: the colours of those heads.",
]
CHECKED = {
    "People's labels (FACS codes, shut eyes, gaze targets), with left and right taken together": (
        "browDown browInnerUp browOuterUp cheekSquint eyeBlink eyeLook eyeSquint eyeWide jawOpen "
        "mouthFrown mouthPress mouthRoll mouthShrugLower mouthSmile mouthStretch noseSneer"
    ),
    "Only a model's labels of real clips": (
        "mouthDimple mouthFunnel mouthLeft mouthLowerDown mouthPucker mouthRight mouthUpperUp"
    ),
    "Only rendered heads": "cheekPuff jawForward jawLeft jawRight mouthClose mouthShrugUpper",
}
LIMITS = [
    "Faces turned past about 45°, winks and the rarer movements were learned from rendered heads; "
    "masks and most glasses, from drawn ones.",
    "On real frontal faces it inherits the habits of the model that made its labels.",
    "Channels and action units describe movement. "
    "They are no measure of feeling, intent or honesty.",
]
AGES = {"0-2": "0 to 2", "3-9": "3 to 9", "10-19": "10 to 19", "20-29": "20 to 39"}
AGES |= {"30-39": "20 to 39", "40-49": "40 to 59", "50-59": "40 to 59"}
OLDEST = "60 and over"


def figures(model: Model, photos: list[Photo]) -> dict[str, dict[str, dict[str, float]]]:
    groups, ages = defaultdict(list), {band: [] for band in (*AGES.values(), OLDEST)}
    for photo in photos:
        faces = Tracker(model).update(photo.image).faces
        misses = np.linalg.norm(faces[0].points - photo.points_px, axis=1) if faces else None
        error = np.nan if misses is None else 100 * misses[INNER].mean() / photo.unit_px
        groups[photo.group].append(error)
        ages[AGES.get(photo.age, OLDEST)].append(error)
    return {
        "groups": {name: summary(errors) for name, errors in sorted(groups.items())},
        "ages": {name: summary(errors) for name, errors in ages.items()},
    }


def summary(errors: list[float]) -> dict[str, float]:
    return {
        "pictures": len(errors),
        "found_percent": round(100 * float(np.isfinite(errors).mean()), 1),
        "median_error": round(float(np.nanmedian(errors)), 2),
    }


def card_page(name: str, card: dict[str, Any]) -> str:
    def table(title: str, rows: dict[str, dict[str, float]]) -> list[str]:
        lines = [f"| {' | '.join(map(str, (it, *row.values())))} |" for it, row in rows.items()]
        return [
            "",
            f"| {title} | Pictures | Found, % | Median error |",
            "|---|---|---|---|",
            *lines,
        ]

    checked = [f"| {by} | `{'`, `'.join(names.split())}` |" for by, names in CHECKED.items()]
    lines = [
        *(f"# The `{name}` model", "", card["description"], ""),
        "`rebuild.py` writes the model and this card. Its figures on clips are in",
        *("[the benchmarks](../docs/benchmarks.md).", "", "## Data and credits", ""),
        *(f"- {credit}" for credit in card["credits"]),
        *("", "## Finding and error, by FairFace group and age", ""),
        "On photographs kept out of training, each from a cold start. A picture's error is the",
        "mean distance of the 51 inner points from the model's labels, in % of the face unit.",
        *table("Group", card["groups"]),
        *table("Age", card["ages"]),
        *("", "## What each channel was checked against", ""),
        *("| Checked against | Channels whose names start with |", "|---|---|", *checked),
        *("", "## Limits", "", *(f"- {limit}" for limit in card["limits"])),
    ]
    return "\n".join(lines) + "\n"


def save(name: str, model: Model, held_out: list[Photo]) -> None:
    as_loaded = read_model(model_bytes(model, with_core=True), with_core=True)
    about = {"description": DESCRIPTIONS[name], "credits": CREDITS, "limits": LIMITS}
    card = {"recipe": name} | figures(as_loaded, held_out) | about
    stored = model_bytes(replace(model, card=card), with_core=name == "generic")
    (MODELS_FOLDER / f"{name}{SUFFIX}").write_bytes(stored)
    (MODELS_FOLDER / f"{name}.md").write_text(card_page(name, card), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with fairface/, fairface-more/, heads/")
    parser.add_argument("--keep", type=Path, help="a folder for finished stages, to go on from")
    args, start_s = parser.parse_args(), time.monotonic()

    def log(step: str) -> None:
        print(f"{time.monotonic() - start_s:5.0f} s  {step}", flush=True)

    cv2.setNumThreads(1)  # the pictures are small, and already shared among processes
    build = Build(args.data, log, keep=args.keep)
    core, asm = build.models()
    write_mesh(fit_mesh(build.heads, core.mask))
    save("generic", Model(IBUG68, {}, core, core.locator, Method()), build.held_out)
    save("asm", Model(IBUG68, {}, core, core.locator, asm), build.held_out)
    log("done")


if __name__ == "__main__":
    main()
