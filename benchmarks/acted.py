"""Rendered clips in which a head acts out known events, among movements that are none."""

import json
import sys
from importlib import import_module
from pathlib import Path

import av
import numpy as np

from benchmarks.cases import CACHE, SHARED

FPS = 30
_TURN_S = 2.5  # each act has this long
_EVENTS = ("smile", "nod", "shake", "look_away", "talk")
_DISTRACTIONS = ("slow_turn", "new_posture", "tilts", "wink", "yawn", "pucker", "brows", "lean")


class Actor:
    """Unless they look away, the eyes stay near the camera, whatever the head does."""

    def __init__(self, tools, names: list[str], seed: int, rounds: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        acts = [*_EVENTS * 2, *_DISTRACTIONS] * rounds
        count = int(FPS * (_TURN_S * len(acts) + 1))
        self._t = np.arange(count) / FPS

        def wander(*holds: int) -> np.ndarray:
            return np.transpose([tools.wander(rng, count, hold) for hold in holds])

        self.pose = wander(55, 67, 80) * (9, 6, 6) + 0.4 * wander(7, 8, 9)
        self.place = wander(71, 59, 97) * (4, 2, 5) + (0, 0, 60) + 0.2 * wander(5, 6, 7)
        self.light = wander(110, 130, 90) * (1, 0.5, 0.2) + (0, -0.3, 0.95)
        self.look = np.repeat(rng.uniform(-4, 4, (count, 2)), 20, axis=0)[:count]
        self.levels = {name: np.zeros(count) for name in names}
        self.events: list[tuple[str, float, float]] = []
        for turn, act in enumerate(rng.permutation(acts).tolist()):
            start_s = 0.7 + _TURN_S * turn + rng.uniform(0, 0.3)
            length_s = getattr(self, f"_{act}")(start_s)
            if act in _EVENTS:
                self.events.append((act, start_s, start_s + length_s))
            if act != "wink":
                self._blink(start_s + rng.uniform(0, 1.6))

    def script(self, tools):
        to_camera = np.degrees(np.arctan2(self.place[:, :2] * (-1, 1), self.place[:, 2:]))
        gaze = (to_camera + self.look - self.pose[:, :2]).clip(-35, 35)
        right, up = gaze.T / tools.FULL_LOOK_DEG
        looks = {"OutLeft": right, "InRight": right, "InLeft": -right, "OutRight": -right}
        looks |= {"UpLeft": up, "UpRight": up, "DownLeft": -up, "DownRight": -up}
        levels = self.levels | {f"eyeLook{name}": level for name, level in looks.items()}
        expression = np.transpose(list(levels.values())).clip(0, 1)
        no_hand = np.full((len(gaze), 2), 99.0)
        return tools.Script(self.pose, self.place, expression, self.light, no_hand, gaze)

    def _step(self, start_s: float, length_s: float) -> np.ndarray:
        return (1 - np.cos(np.pi * ((self._t - start_s) / length_s).clip(0, 1))) / 2

    def _held(self, start_s: float, length_s: float, ramp_s: float) -> np.ndarray:
        return self._step(start_s, ramp_s) - self._step(start_s + length_s - ramp_s, ramp_s)

    def _move(self, prefixes: str | tuple[str, ...], level: np.ndarray) -> None:
        for name in self.levels:
            if name.startswith(prefixes):
                self.levels[name] += level

    def _side(self) -> int:
        return self._rng.choice((-1, 1))

    def _blink(self, start_s: float) -> None:
        length_s = self._rng.uniform(0.17, 0.35)
        self._move("eyeBlink", self._held(start_s, length_s, 0.4 * length_s))
        self.events.append(("blink", start_s, start_s + length_s))

    def _smile(self, start_s: float) -> float:
        length_s = self._rng.uniform(1, 1.8)
        self._move("mouthSmile", self._rng.uniform(0.6, 0.95) * self._held(start_s, length_s, 0.3))
        return length_s

    def _swing(self, start_s: float, cycles: int) -> tuple[np.ndarray, float]:
        hertz = self._rng.uniform(1.6, 3)
        return 2 * np.pi * ((self._t - start_s) * hertz).clip(0, cycles), cycles / hertz

    def _nod(self, start_s: float) -> float:
        phase, length_s = self._swing(start_s, self._rng.integers(1, 4))
        self.pose[:, 1] -= self._rng.uniform(7, 16) * (1 - np.cos(phase)) / 2
        return length_s

    def _shake(self, start_s: float) -> float:
        phase, length_s = self._swing(start_s, self._rng.integers(2, 4))
        self.pose[:, 0] += self._side() * self._rng.uniform(5, 12) * np.sin(phase)
        return length_s

    def _look_away(self, start_s: float) -> float:
        length_s, head_share = self._rng.uniform(1.2, 1.9), self._rng.choice((0.2, 0.5, 0.9))
        way = np.array((self._side() * self._rng.uniform(28, 45), self._rng.uniform(-15, 10)))
        self.look += self._held(start_s, length_s, 0.08)[:, None] * way
        self.pose[:, :2] += self._held(start_s, length_s, 0.35)[:, None] * way * head_share
        return length_s

    def _talk(self, start_s: float) -> float:
        at_s = start_s
        while at_s < start_s + 1.5:
            length_s = self._rng.uniform(0.18, 0.32)
            level = self._rng.uniform(0.12, 0.35) * self._held(at_s, length_s, length_s / 2)
            self._move("jawOpen", level)
            at_s += length_s
        return at_s - start_s

    def _slow_turn(self, start_s: float) -> None:
        self.pose[:, 0] += self._side() * 18 * self._held(start_s, 2.2, 1.1)

    def _new_posture(self, start_s: float) -> None:
        self.pose[:, 1] += (
            self._side() * 10 * (self._step(start_s, 0.3) - self._step(start_s + 1, 4))
        )

    def _tilts(self, start_s: float) -> None:
        self.pose[:, 2] += 9 * np.sin(self._swing(start_s, 2)[0])

    def _lean(self, start_s: float) -> None:
        self.place += np.sin(self._swing(start_s, 2)[0])[:, None] * (1.5, 1.5, 2)

    def _wink(self, start_s: float) -> None:
        self._move("eyeBlinkLeft", self._held(start_s, 0.45, 0.12))

    def _yawn(self, start_s: float) -> None:
        self._move("jawOpen", 0.7 * self._held(start_s, 2, 0.6))

    def _pucker(self, start_s: float) -> None:
        self._move("mouthPucker", 0.85 * self._held(start_s, 1.2, 0.3))

    def _brows(self, start_s: float) -> None:
        self._move(("browInnerUp", "browOuterUp"), 0.85 * self._held(start_s, 0.6, 0.2))


def acted_clip(head: int, rounds: int = 1) -> tuple[Path, list[tuple[str, float, float]]]:
    """A clip of 45 s a round, and its events. It is rendered on first use."""
    clip = CACHE / "acted" / f"{head}-{rounds}.mp4"
    truth = clip.with_suffix(".json")
    if not truth.exists():  # it is written last
        clip.parent.mkdir(parents=True, exist_ok=True)
        sys.path.append(str(SHARED / "tools"))
        tools = import_module("render_head")
        actor = Actor(tools, np.load(tools.MESH)["expression_names"].tolist(), head, rounds)
        camera, shape = tools.Camera(320, 240, 420), SHARED / f"data/heads/{head}.npz"
        with av.open(clip, "w") as video:
            stream = video.add_stream("libx264", FPS, {"crf": "22", "preset": "fast"})
            stream.codec_context.width, stream.codec_context.height = camera.width, camera.height
            for image, _ in tools.render(shape, actor.script(tools), head, camera):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            video.mux(stream.encode())
        truth.write_text(json.dumps(actor.events))
    return clip, json.loads(truth.read_text())
