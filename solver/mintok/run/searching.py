"""A search from its start or its checkpoint to its certificate, with checkpoints on the way."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mintok.baselines.practices import Baseline, nearest, task_practices
from mintok.files import writing_atomically
from mintok.formats.base import Base
from mintok.formats.lineage import PRUNE
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.primal.spare_slots import filled
from mintok.problem.limits import require_room_for_matrix
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.certificate import make_certificate
from mintok.run.checkpoint import Checkpoint, write_checkpoint
from mintok.run.folder import CHECKPOINT_NAME
from mintok.run.gap_cause import GapCause, find_gap_cause
from mintok.run.rare_tokens import count_rare_tokens
from mintok.run.round_table import RoundTable
from mintok.search.clock import Clock
from mintok.search.fairness import FairSearch
from mintok.search.incumbent import Incumbent
from mintok.search.loop import Search
from mintok.search.options import Options
from mintok.search.record import Round
from mintok.search.state import SearchState

# Checkpoints come as often as keeps their cost to this share of the time, within these limits in seconds.
CHECKPOINT_SHARE = 0.02
CHECKPOINT_SECONDS = (0.5, 20.0)


class Found(NamedTuple):
    """What is left of a search once its arrays are gone. Counts are the goal's, special tokens included."""

    status: str
    vocabulary: list[bytes]
    tokens: int
    lower_bound: int
    bpe_tokens: int
    baseline: Baseline
    lp_value: float | None
    rounding_tokens: int | None
    unverified_bound: int | None
    rounds: tuple[Round, ...]
    certificate: bytes
    checkpoint: bytes | Path
    source_tokens: list[int]  # each source's plain count, if they are counted apart
    spare_slots: int
    rare_tokens: int
    gap_cause: GapCause | None


def find_checkpoint(folder: Path, task: Task, progress: Progress) -> Checkpoint | None:
    if (folder / CHECKPOINT_NAME).exists():
        checkpoint = Checkpoint(folder / CHECKPOINT_NAME, task)
        progress.say(f"Resuming from the checkpoint in {folder}.")
        return checkpoint
    progress.say(f"There is no checkpoint in {folder} yet, so the run starts afresh.")
    return None


def search(
    task: Task,
    options: Options,
    clock: Clock,
    progress: Progress,
    folder: Path | None,
    checkpoint: Checkpoint | None,
    start: list[bytes],
    base: Base | None = None,
    held_out: bytes = b"",
    earlier: Sequence[bytes] | None = None,
) -> Found:
    """The last checkpoint is in `folder`, if there is one, when this returns.

    `held_out` goes into each checkpoint. `earlier` is the vocabulary of the result that a resumed run replaces.
    """
    specials = task.goal.constant(task.corpus)
    state, baseline = first_state(task, options, clock, progress, checkpoint, base)
    index = state.problem.index
    if start:
        with progress.phase("Counting the text under the given vocabulary"):
            state.incumbent.offer_trimmed(index.colours_of(start))
    table, due = RoundTable(progress, options.is_open_ended), clock.seconds + CHECKPOINT_SECONDS[0]

    last_saved: bytes | Path | None = None  # set where the search must stop during a checkpoint, which is then the last

    def save() -> bytes | Path:
        with progress.phase("Writing the checkpoint"):
            if folder is None:
                write_checkpoint(buffer := io.BytesIO(), task, state, clock.seconds, held_out)
                return buffer.getvalue()
            with writing_atomically(folder / CHECKPOINT_NAME) as file:
                write_checkpoint(file, task, state, clock.seconds, held_out)
            return folder / CHECKPOINT_NAME

    def observe(record: Round) -> None:
        nonlocal due, last_saved
        table.show(record)
        table.advise(state.rounds)
        if folder and record.seconds >= due:
            saved = save()
            last_saved = saved if clock.stop() else None
            pause = (clock.seconds - record.seconds) / CHECKPOINT_SHARE
            due = clock.seconds + min(max(pause, CHECKPOINT_SECONDS[0]), CHECKPOINT_SECONDS[1])

    with clock.catching_signals():
        searcher = (FairSearch if task.goal.fair else Search)(state, options, clock, specials, observe, progress)
        status, tokens = searcher.run(), state.incumbent.tokens
        with progress.phase("Filling the spare slots"):
            usual = (base.parts.merge_order if base and base.mode == PRUNE else ()) or baseline.encoder.vocabulary
            vocabulary = _whole_vocabulary(state.incumbent, task.budget, usual, earlier)
        if state.incumbent.tokens < tokens:
            status = searcher.status() or status
        del searcher
        saved = last_saved or save()
        with progress.phase("Writing the certificate"):
            certificate = make_certificate(task, state, vocabulary, Workers(options.threads))
        gap_cause = None
        if options.branch and status != "gap_reached":  # otherwise the gap was asked for
            with progress.phase("Finding where the gap lies"):
                gap_cause = find_gap_cause(state, task.corpus, Workers(options.threads))
        reached = state.tree.reached(state.incumbent.tokens)
        return Found(
            status=status,
            vocabulary=vocabulary,
            tokens=state.incumbent.tokens + specials,
            lower_bound=state.lower_bound + specials,
            bpe_tokens=baseline.tokens,
            baseline=baseline,
            lp_value=None if state.lp_value is None else round(state.lp_value + specials, 4),
            rounding_tokens=None if state.rounding_tokens is None else state.rounding_tokens + specials,
            unverified_bound=reached + specials if reached > state.lower_bound else None,
            rounds=tuple(state.rounds),
            checkpoint=saved,
            certificate=certificate,
            source_tokens=state.incumbent.source_tokens(vocabulary),
            spare_slots=max(len(vocabulary) - len(state.incumbent.colours) - index.absent_required, 0),
            rare_tokens=count_rare_tokens(index, state.incumbent.colours, task),
            gap_cause=gap_cause,
        )


def _whole_vocabulary(
    incumbent: Incumbent, budget: int, usual: Sequence[bytes], earlier: Sequence[bytes] | None
) -> list[bytes]:
    """With the incumbent's count. Short of the optimum, filling the spare slots may lower that count."""
    index = incumbent.index
    # A model may have been trained on the earlier ids, so they change only for a gain.
    if earlier is not None and incumbent.offer(index.colours_of(earlier)) == incumbent.tokens:
        return list(earlier)
    vocabulary = filled(index, incumbent.colours, budget, usual)
    if not np.array_equal(colours := index.colours_of(vocabulary), incumbent.colours):
        incumbent.offer(colours)
    return vocabulary


def first_state(
    task: Task, options: Options, clock: Clock, progress: Progress, checkpoint: Checkpoint | None, base: Base | None
) -> tuple[SearchState, Baseline]:
    """Also return the nearest BPE practice. A result needs the index and BPE, so no time limit stops them."""
    corpus, size, workers = task.corpus, task.size, Workers(options.threads)
    if options.lp == "highs":
        require_room_for_matrix(size, "HiGHS")
    progress.say(
        f"{len(corpus.words):,} words, {size.positions:,} positions, {size.edges:,} edges; "
        f"this takes up to about {size.memory / 1e9:.1f} GB"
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
            return checkpoint.restore(problem, options.threads), baseline
        workers = Workers(options.threads, clock.stop)
        return SearchState.starting_from(problem, index.colours_of(baseline.encoder.vocabulary), workers), baseline
