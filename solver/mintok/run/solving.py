"""`mintok.solve`: wiring a task, a search and a folder together."""

import contextlib
import gzip
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from mintok.errors import InputError, SolverError
from mintok.files import write_atomically
from mintok.rounding import DEFAULT_ROUNDING
from mintok.run.certificate import make_certificate
from mintok.run.checkpoint import Checkpoint, dump_checkpoint
from mintok.run.folder import CHECKPOINT_NAME, RESULT_NAME, hold_folder
from mintok.run.progress import Progress
from mintok.run.result import Result, write_outputs
from mintok.search.clock import Clock
from mintok.search.loop import Search
from mintok.search.options import Options, OwnRounding, OwnSeparator, families_of
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.search.task import Task
from mintok.text.corpus import Corpus
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.tokenizer import Tokenizer
from mintok_check import Rejected, check_certificate
from mintok_check.fields import without_collection

# Checkpoints come as often as keeps their cost to this share of the time, within these limits in seconds.
CHECKPOINT_SHARE = 0.02
CHECKPOINT_SECONDS = (0.5, 20.0)


def solve(
    corpus: Corpus,
    vocab_size: int,
    *,
    time_limit: float | None = None,
    gap: float | None = None,
    seed: int = 0,
    lp: str = "auto",
    cuts: str | Iterable[str | OwnSeparator] | None = None,
    rounding: str | OwnRounding | None = None,
    local_search: bool = True,
    branch: bool = True,
    start: Tokenizer | Iterable[bytes] | None = None,
    max_token_length: int | None = None,
    min_count: int = 1,
    threads: int = 1,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
) -> Result:
    """Find the vocabulary that writes `corpus` in the fewest tokens, and prove a lower bound.

    The arguments are the flags of `mintok solve`; `gap` is in percent. With `out`, the run keeps a checkpoint in
    that folder and writes its files there. Ctrl-C during the search returns a result with the status "interrupted".
    """
    started = time.monotonic()
    options = Options(
        time_limit, gap, seed, lp, families_of(cuts), rounding or DEFAULT_ROUNDING, local_search, branch, threads
    )
    task = Task(corpus, vocab_size, max_token_length, min_count)
    if resume and out is None:
        raise InputError("resume needs the run's folder: give out")
    if resume and force:
        raise InputError("--resume carries a run on and --force replaces it: give one of them")
    run = _Run(task, options, None if out is None else Path(out), Progress(progress))
    with hold_folder(run.folder, resume, force) if run.folder else contextlib.nullcontext():
        return run.execute(started, _start_tokens(start), resume)


def _start_tokens(start: Tokenizer | Iterable[bytes] | None) -> list[bytes]:
    tokens = list(start.vocabulary if isinstance(start, Tokenizer) else () if start is None else start)
    if not all(isinstance(token, bytes) for token in tokens):
        raise InputError("start must be a mintok.Tokenizer, or tokens as bytes")
    return [token for token in tokens if len(token) > 1]


class _Run:
    def __init__(self, task: Task, options: Options, folder: Path | None, progress: Progress) -> None:
        self.task, self.options, self.folder, self.progress = task, options, folder, progress

    def execute(self, started: float, start: list[bytes], resume: bool) -> Result:
        task, corpus = self.task, self.task.corpus
        checkpoint = self._find_checkpoint() if resume else None
        clock = Clock(self.options.time_limit, started, checkpoint.seconds if checkpoint else 0.0)
        with clock.watching_compilation(self.progress.compiling):
            problem = task.build_problem()
            graph = problem.graph
            self.progress.say(
                f"{len(corpus.words):,} words, {graph.candidates:,} colours, {len(graph.edge_start):,} edges"
            )
            bpe = train_bpe(corpus.words, corpus.counts, task.budget)
            if checkpoint:
                state = checkpoint.restore(problem)
            else:
                state = SearchState.starting_from(problem, [graph.colours_of(bpe.vocabulary)])
            if start:
                state.incumbent.offer_trimmed(graph.colours_of(start))
            due = clock.seconds + CHECKPOINT_SECONDS[0]

            def observe(record: Round) -> None:
                nonlocal due
                self.progress.show(record)
                if self.folder and record.seconds >= due:
                    self._save_checkpoint(state, clock)
                    pause = (clock.seconds - record.seconds) / CHECKPOINT_SHARE
                    due = clock.seconds + min(max(pause, CHECKPOINT_SECONDS[0]), CHECKPOINT_SECONDS[1])

            with clock.catching_signals():
                status = Search(state, self.options, clock, corpus.special_count, observe).run()
                return self._finish(state, status, clock, bpe.tokens + corpus.special_count)

    def _find_checkpoint(self) -> Checkpoint | None:
        assert self.folder is not None
        if (self.folder / CHECKPOINT_NAME).exists():
            checkpoint = Checkpoint(self.folder / CHECKPOINT_NAME, self.task)
            self.progress.say(f"Resuming from the checkpoint in {self.folder}.")
            return checkpoint
        if (self.folder / RESULT_NAME).exists():
            raise InputError(f"{self.folder} holds a finished run with no checkpoint; --force starts afresh")
        self.progress.say(f"There is no checkpoint in {self.folder} yet, so the run starts afresh.")
        return None

    def _save_checkpoint(self, state: SearchState, clock: Clock) -> bytes:
        content = dump_checkpoint(self.task, state, clock.seconds)
        if self.folder:
            write_atomically(self.folder / CHECKPOINT_NAME, content)
        return content

    @without_collection()
    def _finish(self, state: SearchState, status: str, clock: Clock, bpe_tokens: int) -> Result:
        corpus, specials, incumbent = self.task.corpus, self.task.corpus.special_count, state.incumbent
        checkpoint = self._save_checkpoint(state, clock)
        certificate = make_certificate(self.task, state)
        # Whoever interrupts a run wants it to end, and can have the certificate checked later.
        checked = status != "interrupted"
        if checked:
            self.progress.say("Checking the certificate.")
            _check(certificate)
        reached = state.tree.reached(incumbent.tokens)
        vocabulary = map(state.problem.graph.token, incumbent.colours)
        result = Result(
            status=status,
            vocab_size=int(self.task.vocab_size),
            tokens=incumbent.tokens + specials,
            lower_bound=state.lower_bound + specials,
            bpe_tokens=bpe_tokens,
            tokenizer=Tokenizer(vocabulary, corpus.pretokenizer, corpus.special_tokens),
            scope=self.task.scope(),
            seconds=round(clock.seconds, 3),
            lp_value=None if state.lp_value is None else round(state.lp_value + specials, 4),
            rounding_tokens=None if state.rounding_tokens is None else state.rounding_tokens + specials,
            unverified_bound=reached + specials if reached > state.lower_bound else None,
            checked=checked,
            text={
                "name": corpus.name,
                "bytes": corpus.total_bytes,
                "characters": corpus.characters,
                "pretokens": sum(corpus.counts),
                "words": len(corpus.words),
                "special_count": specials,
            },
            options=self.options.describe(),
            rounds=tuple(state.rounds),
            certificate=certificate,
            _checkpoint=checkpoint,
        )
        for warning in write_outputs(result, self.folder) if self.folder else ():
            self.progress.say(f"warning: {warning}")
        return result


def _check(certificate: bytes) -> None:
    try:
        check_certificate(json.loads(gzip.decompress(certificate)))
    except Rejected as reason:
        raise SolverError(
            f"INTERNAL ERROR: the checker rejected the solver's own certificate ({reason}). "
            "No result was written. Please report this, with the input and the command"
        ) from reason
