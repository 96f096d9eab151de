"""From the training data to the core that every model stands on, and the bundled ASM."""

import pickle
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from facewire.core.judge import Judge
from facewire.core.locator import Locator
from facewire.core.model import Core, Thresholds
from facewire.core.reader import Reader
from facewire.mask.model import Mask
from facewire.methods.asm import ActiveShape
from facewire.training.asm import BUNDLED_STEPS, CLUSTERS, fit_bundled_asm
from facewire.training.generic import reader
from facewire.training.generic.heads import read_heads
from facewire.training.generic.identity import fit_identity
from facewire.training.generic.judge import fit_judge, judged_rows
from facewire.training.generic.levels import fit_locator
from facewire.training.generic.mask import fit_mask
from facewire.training.generic.material import Material, gather_material
from facewire.training.generic.photos import read_photos
from facewire.training.generic.proposer import fit_proposer
from facewire.training.generic.puppetry import Puppeteer
from facewire.training.generic.readings import cell_picks, make_readings
from facewire.training.generic.truth import truth_of
from facewire.training.generic.workers import side_by_side

Made = TypeVar("Made")
# Of pairs of held-out photographs, one in 100, in 1,000 and in 30,000 pass the three likenesses.
THRESHOLDS = Thresholds(
    proposed=-4.0,
    swept=1.0,
    sure=6.0,
    pictured=5.0,
    likely=2.5,
    kept=-1.0,
    hopeful=-9.0,
    near=0.36,
    known=0.52,
    same=0.7,
)
DETAIL_PX = 64.0


class Build:
    """`effort` is the share of the data and of the steps. Each stage has a seed of its own, so
    one that is kept in `keep`, from an earlier run, leaves the others as they would have been.
    """

    def __init__(
        self, data: Path, log: Callable[[str], None], effort: float = 1.0, keep: Path | None = None
    ) -> None:
        self._log, self._effort, self._keep = log, effort, keep
        self.heads = read_heads(data / "heads")
        self.photos, self.held_out = read_photos(data, effort)

    @cached_property
    def material(self) -> Material:
        return self._stage(
            "material", lambda rng: gather_material(rng, self.heads, self.photos, self._effort)
        )

    def models(self) -> tuple[Core, ActiveShape]:
        material, effort, stage = self.material, self._effort, self._stage
        locator, proposer = side_by_side(
            lambda: stage("locator", lambda rng: fit_locator(rng, material, effort)),
            lambda: stage("proposer", lambda rng: fit_proposer(rng, material, effort)),
        )

        def judging(rng: Generator) -> Judge:
            return fit_judge(rng, *judged_rows(rng, material, locator, proposer, effort), effort)

        (judge, asm), (reading, mask) = side_by_side(
            lambda: (stage("judge", judging), self.asm()),
            lambda: stage("reader", lambda rng: self._reader_and_mask(rng, locator)),
        )
        core = Core(
            locator=locator,
            judge=judge,
            proposer=proposer,
            reader=reading,
            mask=mask,
            thresholds=THRESHOLDS,
            detail_px=DETAIL_PX,
        )
        return core, asm

    def asm(self, cluster_count: int = CLUSTERS) -> ActiveShape:
        def fit(rng: Generator) -> ActiveShape:
            estimator, steps = self.material.estimator, round(BUNDLED_STEPS * self._effort)
            return fit_bundled_asm(
                rng, estimator, self.material.stills, cluster_count=cluster_count, steps=steps
            )

        return self._stage(f"asm-{cluster_count}", fit)

    def _reader_and_mask(self, rng: Generator, locator: Locator) -> tuple[Reader, Mask]:
        truth, picks = truth_of(self.material, self.heads), cell_picks(locator)
        readings = make_readings(rng, self.material, locator, truth, Puppeteer(self.heads))
        self._log("eyes")
        eye = reader.fit_eye_reader(rng, readings, truth, self._effort)
        reader.add_eyes(readings, eye, picks)
        self._log("expression")
        face = reader.fit_face_reader(rng, readings, truth, picks, self._effort)
        self._log("identity")
        identity = fit_identity(readings, truth, picks)
        return Reader(eye, face, identity, picks), fit_mask(self.heads, readings)

    def _stage(self, name: str, make: Callable[[Generator], Made]) -> Made:
        path = self._keep / f"{name}.pkl" if self._keep else None
        if path and path.exists():
            with path.open("rb") as file:
                kept: Made = pickle.load(file)
            return kept
        self._log(name)
        made = make(np.random.default_rng(zlib.crc32(name.encode())))
        self._log(f"{name} done")
        if path:
            with path.open("wb") as file:
                pickle.dump(made, file, pickle.HIGHEST_PROTOCOL)
        return made
