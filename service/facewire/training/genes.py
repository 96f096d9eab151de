"""What the genetic search tunes: one gene for each level (Section III-C of the paper)."""

from typing import TypedDict

from facewire.shapes.patch import UNIT_PX

PERCENT_PX = UNIT_PX / 100  # a gene's unit, in a patch


class Gene(TypedDict):
    """Sizes are in percent of the face unit, which is how the paper's pixels are read."""

    support: float  # σS: the radius within which a point's look is sampled
    offset: float  # σO: how far an example's whole shape is displaced
    noise: float  # σN: how far each point is displaced besides
    shape: bool  # whether the places of other points are features


Genome = list[Gene]

DEFAULTS: dict[str, Genome] = {
    "personal": [Gene(support=8.0, offset=0.5, noise=0.6, shape=True)],
    "paper": [
        Gene(support=20.0, offset=7.0, noise=4.0, shape=True),
        Gene(support=10.0, offset=2.5, noise=4.0, shape=False),
    ],
    "linear": [
        Gene(support=20.0, offset=5.0, noise=0.0, shape=False),
        Gene(support=8.0, offset=2.0, noise=0.0, shape=False),
    ],
}
