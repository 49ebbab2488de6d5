"""Sharing work among threads."""

import pytest

from mintok.parallel import Stopped, Workers


def test_workers_give_the_same_parts_on_any_number_of_threads_and_stops():
    assert Workers(3).share(range, 10, 4) == Workers().share(range, 10, 4) == [range(4), range(4, 8), range(8, 10)]
    with pytest.raises(Stopped):
        Workers(2, lambda: True).share(range, 10, 4)
