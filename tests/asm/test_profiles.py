import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.special import logsumexp, softmax

from facewire.asm.profiles import (
    ACROSS,
    ALONG,
    COMPONENTS,
    LENGTH,
    PROFILE_SIZE,
    WIDTH,
    learn,
    match,
    read_strips,
    summarise,
)
from facewire.asm.pyramid import CELLS_PX, Pyramid
from facewire.boosted.channels import integrate

CELL_PX = 2
SHAPE = np.array([(40.3, 50.1), (61.7, 33.2)], np.float32)
NORMALS = np.array([(0, 1), (0.6, -0.8)], np.float32)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def level(rng):
    return rng.normal(0, 0.3, (57, 57, 8)).astype(np.float32)


@pytest.fixture
def mixture(rng):
    templates = rng.normal(0, 0.1, (2, PROFILE_SIZE, COMPONENTS)).astype(np.float32)
    return templates, rng.normal(0, 0.3, (2, COMPONENTS)).astype(np.float32)


def plain_scores(cells, templates, biases):
    windows = np.lib.stride_tricks.sliding_window_view(cells, (LENGTH, WIDTH, 8), (1, 2, 3))
    profiles = windows.reshape(len(cells), ALONG, ACROSS, PROFILE_SIZE).astype(float)
    return np.einsum("pacf,pfk->pack", profiles, templates) + biases[:, None, None]


def test_every_level_puts_an_edge_in_the_same_place_at_any_contrast():
    for contrast in 40, 200:
        patch = np.zeros((112, 112), np.uint8)
        patch[:, 48:] = contrast
        pyramid = Pyramid(integrate(patch))
        for number, cell_px in enumerate(CELLS_PX):
            rightwards = pyramid[number][5, :, 0]
            assert abs(rightwards.argmax() * cell_px - 48) <= cell_px / 2
            assert 0.6 < np.ptp(rightwards) < 1.5


def test_a_strip_runs_along_the_normal(level):
    cells = read_strips(level, CELL_PX, SHAPE, NORMALS).cells
    rows, columns = np.indices(cells.shape[1:3])
    for point, normal, strip in zip(SHAPE @ (1, 1j), NORMALS @ (1, 1j), cells, strict=True):
        offsets = rows - rows.mean() + 1j * (columns - columns.mean())
        at = (point + 0.5 + 0.5j) / CELL_PX + normal * offsets
        plain = map_coordinates(level[..., 3], (at.imag, at.real), order=1)
        assert strip[..., 3] == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("place", [-1e30, 1e30, np.nan, np.inf])
def test_a_point_far_off_the_patch_reads_its_border(level, place):
    cells = read_strips(level, CELL_PX, np.full((2, 2), place, np.float32), NORMALS).cells
    corner = level[-1, -1] if place > 0 else level[0, 0]
    assert np.allclose(cells, corner, atol=0.01)


def test_chances_are_the_softmax_of_the_templates_scores(level, mixture):
    cells = read_strips(level, CELL_PX, SHAPE, NORMALS).cells
    plain = softmax(plain_scores(cells, *mixture), axis=(1, 2, 3))
    assert match(cells, *mixture) == pytest.approx(plain, rel=0.06)


def test_an_edge_is_sure_along_its_normal_and_unsure_along_itself(level):
    strips = read_strips(level, CELL_PX, SHAPE, NORMALS)
    chances = np.zeros((2, ALONG, ACROSS, COMPONENTS), np.float32)
    chances[:, ALONG // 2 + 2, :, 5] = 1 / ACROSS
    found, covariances = summarise(chances, strips)
    assert found == pytest.approx(SHAPE + 2 * CELL_PX * NORMALS, abs=1e-3)
    for (xx, xy, yy), normal in zip(covariances, NORMALS, strict=True):
        assert np.array([[xx, xy], [xy, yy]]) @ normal == pytest.approx(0, abs=1e-3)
        assert xx + yy > CELL_PX**2


def test_learning_steps_up_the_gradient_of_the_true_places_likelihood(level, mixture):
    strips, (templates, biases) = read_strips(level, CELL_PX, SHAPE, NORMALS), mixture

    def likelihood(templates):
        scores = plain_scores(strips.cells, templates, biases)[0]
        return logsumexp(scores[ALONG // 2 + 1, ACROSS // 2]) - logsumexp(scores)

    taught = templates.copy()
    learn(strips, SHAPE + strips.steps, np.array((1e-3, 0), np.float32), taught, biases)
    gain = likelihood(taught) - likelihood(templates)
    assert gain == pytest.approx(np.square(taught - templates).sum() / 1e-3, rel=0.05)
    assert gain > 0
    assert (taught[1] == templates[1]).all()
