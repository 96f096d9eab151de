"""Rebuild the bundled models and their cards: python models_store/rebuild.py ../shared/data"""

import argparse
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facewire import Tracker
from facewire.assets import MODELS_FOLDER
from facewire.formats.model import SUFFIX, model_bytes, read_model
from facewire.methods.base import Method
from facewire.shapes.scheme import IBUG68
from facewire.tracking.model import Model
from facewire.training.asm import fit_bundled_asm
from facewire.training.generic.core import fit_core, gather_material
from facewire.training.generic.stills import INNER, Photo

DESCRIPTIONS = {
    "generic": "The default: 68 points on any face, out to full profile, by a boosted hierarchy.",
    "asm": "68 points by a clustered Active Shape Model that adapts to each stream. "
    "It relies on `generic` to find, judge and pose the face.",
}
CREDITS = [
    "FairFace (Kärkkäinen and Joo), CC BY 4.0: 12,300 photographs of adults. Their points are "
    "model-labelled, by MediaPipe Face Mesh (Apache-2.0).",
    "ICT-FaceKit (USC Institute for Creative Technologies), MIT: the shapes and expressions of "
    "82 heads, which training mixes and renders.",
    "Face Research Lab London Set (DeBruine and Jones), CC BY 4.0: the colours of those heads.",
]
LIMITS = [
    "It learned from adults only, and is untested on children.",
    "Faces turned past about 45°, winks and strong expressions were learned from rendered heads.",
    "On real frontal faces it inherits the habits of the model that made its labels.",
    "Expression channels describe movement. They are no measure of feeling, intent or honesty.",
]


def errors_by_group(model: Model, photos: list[Photo]) -> dict[str, dict[str, float]]:
    errors: dict[str, list[float]] = {}
    for photo in photos:
        faces = Tracker(model).update(photo.image).faces
        misses = np.linalg.norm(faces[0].points - photo.points_px, axis=1) if faces else None
        error = np.nan if misses is None else 100 * misses[INNER].mean() / photo.unit_px
        errors.setdefault(photo.group.replace("_", " "), []).append(error)
    return {
        group: {
            "pictures": len(own),
            "found_percent": round(100 * float(np.isfinite(own).mean()), 1),
            "median_error": round(float(np.nanmedian(own)), 2),
        }
        for group, own in sorted(errors.items())
    }


def card_page(name: str, card: dict[str, Any]) -> str:
    rows = [f"| {' | '.join(map(str, (g, *row.values())))} |" for g, row in card["groups"].items()]
    lines = [
        *(f"# The `{name}` model", "", card["description"], ""),
        "`rebuild.py` writes the model and this card. Its figures on clips are in",
        *("[the benchmarks](../docs/benchmarks.md).", "", "## Data and credits", ""),
        *(f"- {credit}" for credit in card["credits"]),
        *("", "## Error by FairFace group", ""),
        "On photographs kept out of training, each from a cold start. A picture's error is the",
        "mean distance of the 51 inner points from the model's labels, in % of the face unit.",
        *("", "| Group | Pictures | Found, % | Median error |", "|---|---|---|---|", *rows),
        *("", "## Limits", "", *(f"- {limit}" for limit in card["limits"])),
    ]
    return "\n".join(lines) + "\n"


def save(name: str, model: Model, held_out: list[Photo]) -> None:
    groups = errors_by_group(read_model(model_bytes(model)), held_out)
    about = {"description": DESCRIPTIONS[name], "credits": CREDITS, "limits": LIMITS}
    card = {"recipe": name, "groups": groups} | about
    stored = model_bytes(Model(model.scheme, card, model.core, model.method))
    (MODELS_FOLDER / f"{name}{SUFFIX}").write_bytes(stored)
    (MODELS_FOLDER / f"{name}.md").write_text(card_page(name, card), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with fairface/ and heads/")
    data, rng, start_s = parser.parse_args().data, np.random.default_rng(0), time.monotonic()

    def log(step: str) -> None:
        print(f"{time.monotonic() - start_s:5.0f} s  {step}", flush=True)

    cv2.setNumThreads(1)  # the pictures are small, and already shared among threads
    log("rendering")
    material = gather_material(rng, data)
    core = fit_core(rng, material, log)
    save("generic", Model(IBUG68, {}, core, Method()), material.held_out)
    log("the ASM")
    stills = material.renders + material.photo_stills
    method = fit_bundled_asm(np.random.default_rng(1), core, stills)
    save("asm", Model(IBUG68, {}, core, method), material.held_out)
    log("done")


if __name__ == "__main__":
    main()
