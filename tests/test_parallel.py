"""Sharing work among threads."""

import pytest

from mintok.errors import InputError
from mintok.parallel import Stopped, Workers, thread_count
from mintok.search.options import SearchOptions


def test_workers_give_the_same_parts_on_any_number_of_threads_and_stops():
    assert Workers(3).share(range, 10, 4) == Workers().share(range, 10, 4) == [range(4), range(4, 8), range(8, 10)]
    with pytest.raises(Stopped):
        Workers(2, lambda: True).share(range, 10, 4)


def test_by_default_a_search_takes_the_cores_that_it_may_use(monkeypatch):
    monkeypatch.setattr("mintok.parallel.usable_cores", lambda: 7)
    assert (SearchOptions().threads, SearchOptions(threads="auto").threads, SearchOptions(threads=2).threads) == (
        7,
        7,
        2,
    )


@pytest.mark.parametrize("threads", [0, -1, 1.5, "all", True])
def test_other_counts_of_threads_are_refused(threads):
    with pytest.raises(InputError, match="threads"):
        thread_count(threads)
