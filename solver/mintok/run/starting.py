"""The state from which a search starts: the index, and either a checkpoint or the BPE baseline."""

from collections.abc import Callable
from typing import Any

from mintok.baselines.practices import Baseline, nearest, task_practices
from mintok.formats.base import Base
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.limits import require_room_for_matrix
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.checkpoint import Checkpoint
from mintok.search.clock import Clock
from mintok.search.options import SearchOptions
from mintok.search.state import SearchState

MERGE_LP_GB = 1.5


def first_state(
    task: Task,
    options: SearchOptions,
    clock: Clock,
    progress: Progress,
    base: Base | None = None,
    checkpoint: Checkpoint | None = None,
) -> tuple[SearchState, Baseline]:
    """Also return the nearest BPE practice. A result needs the index and BPE, so no time limit stops them."""
    corpus, size, workers = task.corpus, task.size, Workers(options.threads)
    if options.lp == "highs":
        require_room_for_matrix(size, "HiGHS")
    progress.say(
        f"{len(corpus.words):,} words, {size.positions:,} positions, {size.edges:,} edges; "
        f"this takes up to about {size.memory / 1e9 + MERGE_LP_GB * task.constraints.merges:.1f} GB"
    )
    dominance = checkpoint.has_dominance if checkpoint else not options.is_plain_relaxation
    jobs: list[Callable[[], Any]] = [
        lambda: nearest(task_practices(task, base)),
        lambda: task.build_index(dominance, workers),
    ]
    with progress.phase("Training BPE and sorting the substrings"):
        baseline, index = workers.map(lambda job: job(), jobs)
    with progress.phase("Starting the search"):
        problem = Problem(index, task.budget)
        if task.goal.by_source:
            problem = problem.over(SourceCounts.of(corpus, task.goal))
        if checkpoint:
            state = checkpoint.restore(problem, options.threads)
        else:
            workers = Workers(options.threads, clock.stop)
            state = SearchState.starting_from(problem, index.colours_of(baseline.encoder.vocabulary), workers)
    state.constant = task.goal.constant(corpus)
    return state, baseline
