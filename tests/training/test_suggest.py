import weakref

import numpy as np

from facewire import Face
from facewire.training.suggest import choose, most_varied


def test_one_of_each_shape_is_chosen_wherever_and_however_large_it_is():
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(4), [40, 3, 1, 6])
    shapes = rng.normal(size=(4, 9, 2))[kinds] * rng.uniform(1, 9, (50, 1, 1))
    shapes += rng.uniform(0, 99, (50, 1, 2))
    assert sorted(kinds[most_varied(shapes, 4)]) == [0, 1, 2, 3]
    assert sorted(kinds[most_varied(shapes, 2, taken=[0, 49])]) == [1, 2]
    assert sorted(most_varied(shapes, 99, taken=[0])) == list(range(1, 50))


def test_rare_shapes_are_found_in_a_long_video_of_which_little_is_held():
    rng, rare = np.random.default_rng(0), {5, 14_000, 29_999}
    usual, alive, most_alive = rng.normal(size=(9, 2)), weakref.WeakValueDictionary(), 0

    def faces():
        nonlocal most_alive
        for number in range(30_000):
            alive[number] = points = usual + rng.normal(0, 1 if number in rare else 0.01, (9, 2))
            most_alive = max(most_alive, len(alive))
            yield number, Face(1, 1.0, points, None)

    assert set(choose(faces(), 3, taken={77})) == rare
    assert most_alive < 7000
