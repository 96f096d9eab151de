"""Accuracy and speed beside the peers, in one run: python -m benchmarks"""

import argparse
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import accuracy, speed
from benchmarks.cases import CACHE, HEADS, SHARED, case, peers_python, show
from benchmarks.plots import draw_error_by_yaw
from facewire.boosted.trees import NO_TREES
from facewire.formats.model import load_model
from facewire.kernels import frozen
from facewire.tracking.model import Model

PEERS = ("mediapipe", "mediapipe-refined", "dlib")
SPEED_CLIPS = ("webcam", "turns", "grimaces", "hd")


def run_peer(peer: str, clip: Path) -> Path:
    """A peer's answers do not change, so they are kept; its speed is measured anew."""
    results = CACHE / "peer-results" / f"{peer}-{clip.stem}.jsonl"
    if not results.exists():
        results.parent.mkdir(parents=True, exist_ok=True)
        command = [peers_python(), SHARED / "tools/peers.py", peer, clip, results.with_suffix("")]
        subprocess.run(command, capture_output=True, check=True)
        results.with_suffix("").rename(results)
    return results


def without_trees() -> Model:
    model = load_model("generic")
    hierarchy = model.locator.hierarchy
    levels = tuple(level._replace(trees=NO_TREES) for level in hierarchy.levels)
    locator = replace(model.locator, hierarchy=frozen(hierarchy._replace(levels=levels)))
    return replace(model, core=replace(model.core, locator=locator), locator=locator)


def show_accuracy(peers: list[str]) -> None:
    runs = {"facewire": accuracy.track} | {peer: partial(run_peer, peer) for peer in peers}
    columns = runs | {"no trees": partial(accuracy.track, model=without_trees())}
    for name in accuracy.CASES:
        show(name, {who: accuracy.case_figures(name, run) for who, run in columns.items()})
    crowded = accuracy.case_figures("real", partial(accuracy.track, max_faces=4))
    others = accuracy.picture_figures() | accuracy.blink_figures() | accuracy.group_figures()
    show("other", {"facewire": others | {"real_false_faces_of_4": crowded["false_faces"]}})
    draw_error_by_yaw(runs)


def show_speed() -> None:
    clips = [case("wide", HEADS[0]), *(SHARED / f"data/clips/{name}.mp4" for name in SPEED_CLIPS)]
    show("memory", {"MiB": {"a further Tracker": speed.tracker_mib()}})
    show("speed", {clip.stem: speed.ratio(clip) for clip in clips})
    show("paced", {clip.stem: speed.ratio(clip, paced=True) for clip in clips})
    show("scene", {"µs a frame": speed.scaling()})
    show("picture, ms", speed.pictures())
    show("coming and going, ms", {"facewire": speed.coming_and_going()})
    show("first run", {"s": {"facewire track": speed.first_run_s()}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    args = parser.parse_args()
    if args.only != "accuracy":
        show_speed()
    if args.only != "speed":
        show_accuracy(args.peers)


if __name__ == "__main__":
    main()
