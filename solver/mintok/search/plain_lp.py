"""The plain relaxation and its roundings, for comparing them."""

import time
from collections.abc import Iterable

from mintok.primal import load_rounding
from mintok.problem.task import Task
from mintok.search.clock import Clock
from mintok.search.loop import Search
from mintok.search.options import Options
from mintok.search.state import SearchState
from mintok.text.corpus import Corpus
from mintok.tokenizer.bpe import train_bpe


def round_relaxation(
    corpus: Corpus,
    vocab_size: int,
    names: Iterable[str],
    *,
    time_limit: float | None,
    max_token_length: int | None = None,
) -> dict[str, list[bytes]]:
    """Solve the LP with no cuts, and return the vocabulary that each named rounding makes of it."""
    task = Task(corpus, vocab_size, max_token_length)
    clock = Clock(time_limit, time.monotonic())
    with clock.watching_compilation(lambda: None):
        problem = task.build_problem()
        bpe = problem.graph.colours_of(train_bpe(corpus.words, corpus.counts, task.budget).vocabulary)
        state = SearchState.starting_from(problem, [bpe])
        search = Search(state, Options(cuts=(), local_search=False, branch=False), clock, 0, lambda _: None)
        search.run()
    # With no point, the first vocabulary already met the bound, or there was no time for an LP.
    point, best = search.root_point, state.incumbent.colours
    return {name: list(map(problem.graph.token, load_rounding(name)(point) if point else best)) for name in names}
