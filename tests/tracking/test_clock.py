import numpy as np
import pytest

from facewire.tracking.clock import Clock


def steps_ms(times_ms):
    clock = Clock()
    return 1000 * np.array([clock.tick(float(time_ms)) for time_ms in times_ms])


@pytest.mark.parametrize("bunch", [2, 4, 8])
@pytest.mark.parametrize("apart_ms", [0, 1])
def test_frames_stamped_in_bunches_count_as_evenly_spaced(bunch, apart_ms):
    times_ms = [n // bunch * bunch * 40 + n % bunch * apart_ms for n in range(96)]
    assert steps_ms(times_ms)[32:] == pytest.approx(40, abs=3)


@pytest.mark.parametrize("start_ms", [-500, 5000, 1.8e12])
def test_a_stream_may_start_at_any_time(start_ms):
    times_ms = np.r_[np.arange(20) * 16, 900]
    assert steps_ms(start_ms + times_ms) == pytest.approx(steps_ms(times_ms))


@pytest.mark.parametrize("step_ms", [4, 33, 200])
def test_an_even_clock_and_a_pause_are_taken_as_they_are(step_ms):
    steps = steps_ms(np.r_[np.arange(60) * step_ms, 60 * step_ms + 30_000])
    assert steps[20:-1] == pytest.approx(step_ms)
    assert steps[-1] == pytest.approx(30_000, rel=0.02)
