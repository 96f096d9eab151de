"""Accuracy and speed beside the peers, in one run: python -m benchmarks [--peers NAME ...]"""

import argparse
import subprocess
from functools import partial
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks import accuracy, speed
from benchmarks.cases import CACHE, HEADS, SHARED, case, peers_python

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


def show(title: str, columns: dict[str, dict[str, float]]) -> None:
    table = Table(title, *columns, box=box.MARKDOWN)
    for measure in next(iter(columns.values())):
        cells = (
            f"{column[measure]:.4g}" if measure in column else "" for column in columns.values()
        )
        table.add_row(measure, *cells)
    Console(width=120).print(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    peers = parser.parse_args().peers
    for name in accuracy.CASES:
        runs = {"facewire": accuracy.track} | {peer: partial(run_peer, peer) for peer in peers}
        show(name, {who: accuracy.case_figures(name, run) for who, run in runs.items()})
    crowded = accuracy.case_figures("real", partial(accuracy.track, max_faces=4))
    others = accuracy.picture_figures() | accuracy.blink_figures() | accuracy.group_figures()
    others |= {"real_false_faces_of_4": crowded["false_faces"], "tracker_mib": speed.tracker_mib()}
    show("other", {"facewire": others})
    clips = [case("wide", HEADS[0]), *(SHARED / f"data/clips/{name}.mp4" for name in SPEED_CLIPS)]
    show("speed", {clip.stem: speed.ratio(clip) for clip in clips})
    show("scene", {"µs a frame": speed.scaling()})


if __name__ == "__main__":
    main()
