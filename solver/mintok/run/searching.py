"""A search from its start or its checkpoint to its certificate, with checkpoints on the way."""

from pathlib import Path
from typing import NamedTuple

from mintok.errors import InputError
from mintok.files import write_atomically
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.certificate import make_certificate
from mintok.run.checkpoint import Checkpoint, dump_checkpoint
from mintok.run.folder import CHECKPOINT_NAME, RESULT_NAME
from mintok.run.round_table import RoundTable
from mintok.search.clock import Clock
from mintok.search.loop import Search
from mintok.search.options import Options
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.tokenizer.bpe import train_bpe

# Checkpoints come as often as keeps their cost to this share of the time, within these limits in seconds.
CHECKPOINT_SHARE = 0.02
CHECKPOINT_SECONDS = (0.5, 20.0)


class Found(NamedTuple):
    """What is left of a search once its arrays are gone. Counts include the special tokens."""

    status: str
    vocabulary: list[bytes]
    tokens: int
    lower_bound: int
    bpe_tokens: int
    lp_value: float | None
    rounding_tokens: int | None
    unverified_bound: int | None
    rounds: tuple[Round, ...]
    certificate: bytes
    checkpoint: bytes


def find_checkpoint(folder: Path, task: Task, progress: Progress) -> Checkpoint | None:
    if (folder / CHECKPOINT_NAME).exists():
        checkpoint = Checkpoint(folder / CHECKPOINT_NAME, task)
        progress.say(f"Resuming from the checkpoint in {folder}.")
        return checkpoint
    if (folder / RESULT_NAME).exists():
        raise InputError(f"{folder} holds a finished run with no checkpoint; --force starts afresh")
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
) -> Found:
    """The last checkpoint is in `folder`, if there is one, when this returns."""
    corpus, specials = task.corpus, task.corpus.special_count
    problem = task.build_problem()
    graph = problem.graph
    progress.say(f"{len(corpus.words):,} words, {graph.candidates:,} colours, {len(graph.edge_start):,} edges")
    bpe = train_bpe(corpus.words, corpus.counts, task.budget)
    if checkpoint:
        state = checkpoint.restore(problem)
    else:
        state = SearchState.starting_from(problem, [graph.colours_of(bpe.vocabulary)])
    if start:
        state.incumbent.offer_trimmed(graph.colours_of(start))
    table, due = RoundTable(progress), clock.seconds + CHECKPOINT_SECONDS[0]

    def save() -> bytes:
        content = dump_checkpoint(task, state, clock.seconds)
        if folder:
            write_atomically(folder / CHECKPOINT_NAME, content)
        return content

    def observe(record: Round) -> None:
        nonlocal due
        table.show(record)
        if folder and record.seconds >= due:
            save()
            pause = (clock.seconds - record.seconds) / CHECKPOINT_SHARE
            due = clock.seconds + min(max(pause, CHECKPOINT_SECONDS[0]), CHECKPOINT_SECONDS[1])

    with clock.catching_signals():
        status = Search(state, options, clock, specials, observe).run()
        reached = state.tree.reached(state.incumbent.tokens)
        return Found(
            status=status,
            vocabulary=list(map(graph.token, state.incumbent.colours)),
            tokens=state.incumbent.tokens + specials,
            lower_bound=state.lower_bound + specials,
            bpe_tokens=bpe.tokens + specials,
            lp_value=None if state.lp_value is None else round(state.lp_value + specials, 4),
            rounding_tokens=None if state.rounding_tokens is None else state.rounding_tokens + specials,
            unverified_bound=reached + specials if reached > state.lower_bound else None,
            rounds=tuple(state.rounds),
            checkpoint=save(),
            certificate=make_certificate(task, state),
        )
