import numpy as np

from facewire.training.suggest import most_varied


def test_one_of_each_shape_is_chosen_wherever_and_however_large_it_is():
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(4), [40, 3, 1, 6])
    shapes = rng.normal(size=(4, 9, 2))[kinds] * rng.uniform(1, 9, (50, 1, 1))
    shapes += rng.uniform(0, 99, (50, 1, 2))
    assert sorted(kinds[most_varied(shapes, 4)]) == [0, 1, 2, 3]
    assert sorted(kinds[most_varied(shapes, 2, taken=[0, 49])]) == [1, 2]
    assert sorted(most_varied(shapes, 99, taken=[0])) == list(range(1, 50))
