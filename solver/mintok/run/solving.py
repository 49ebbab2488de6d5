"""`mintok.solve`: wiring a task, a search and a folder together."""

import contextlib
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from mintok.errors import InputError
from mintok.primal import DEFAULT_ROUNDING
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.checking import save_and_check
from mintok.run.folder import RESULT_NAME, hold_folder
from mintok.run.result import CheckpointFile, Result
from mintok.run.searching import Found, find_checkpoint, search
from mintok.search.clock import Clock
from mintok.search.options import Options, OwnRounding, OwnSeparator, families_of
from mintok.search.parameters import Parameters
from mintok.text.corpus import Corpus
from mintok.tokenizer.roles import Roles
from mintok.tokenizer.tokenizer import Tokenizer

COMPILING = "Compiling the solver's kernels. They are cached, so only the first run waits for this."

Start = Tokenizer | Result | str | os.PathLike[str] | Iterable[bytes]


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
    start: Start | None = None,
    max_token_length: int | None = None,
    min_count: int = 1,
    threads: int = 1,
    parameters: Parameters | Mapping[str, float] | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    bos: str | None = None,
    eos: str | None = None,
    pad: str | None = None,
    chat_template: str | os.PathLike[str] | None = None,
) -> Result:
    """Find the vocabulary that writes `corpus` in the fewest tokens, and prove a lower bound.

    The arguments are the flags of `mintok solve`; `gap` is in percent. With `out`, the run keeps a checkpoint in
    that folder and writes its files there. Ctrl-C during the search or the check returns an unchecked result with
    the status "interrupted".
    """
    started = time.monotonic()
    cuts, rounding, parameters = families_of(cuts), rounding or DEFAULT_ROUNDING, Parameters.of(parameters)
    options = Options(time_limit, gap, seed, lp, cuts, rounding, local_search, branch, threads, parameters)
    roles = Roles.choose(bos, eos, pad, chat_template)
    if isinstance(corpus, Corpus):  # Task refuses anything else
        corpus = roles.add_to(corpus)
    task = Task(corpus, vocab_size, max_token_length, min_count)
    if resume and out is None:
        raise InputError("resume needs the run's folder: give out")
    if resume and force:
        raise InputError("resume carries a run on and force replaces it: give one of them")
    run = _Run(task, options, roles, None if out is None else Path(out), Progress(progress))
    with hold_folder(run.folder, resume, force) if run.folder else contextlib.nullcontext():
        return run.execute(started, _start_tokens(start), resume)


def _start_tokens(start: Start | None) -> list[bytes]:
    if start is None:
        return []
    if isinstance(start, Tokenizer | Result):
        return list(start.vocabulary)
    if isinstance(start, str | os.PathLike):
        from mintok.tokenizer.importing import load_vocabulary

        return load_vocabulary(start)
    tokens = list(start) if isinstance(start, Iterable) else [start]
    if not all(isinstance(token, bytes) for token in tokens):
        raise InputError("start must be a tokenizer's path, a mintok.Tokenizer or Result, or tokens as bytes")
    return [token for token in tokens if len(token) > 1]


def _with_stored_roles(given: Roles, folder: Path) -> Roles:
    """A resumed run keeps the roles and the template that are not given anew."""
    try:
        stored = Tokenizer.load(folder / RESULT_NAME)
    except InputError:
        return given
    return Roles(**{name: getattr(stored, name) if value is None else value for name, value in vars(given).items()})


class _Run:
    def __init__(self, task: Task, options: Options, roles: Roles, folder: Path | None, progress: Progress) -> None:
        self.task, self.options, self.roles, self.folder, self.progress = task, options, roles, folder, progress

    def execute(self, started: float, start: list[bytes], resume: bool) -> Result:
        if resume and self.folder:
            self.roles = _with_stored_roles(self.roles, self.folder)
        found, clock = self._search(started, start, resume)
        with clock.catching_signals():
            result = self._unchecked_result(found, clock)
            return save_and_check(result, found.status, self.folder, clock, self.progress)

    def _search(self, started: float, start: list[bytes], resume: bool) -> tuple[Found, Clock]:
        """A method of its own, so that the arrays of the checkpoint that it resumes are let go before the check."""
        checkpoint = find_checkpoint(self.folder, self.task, self.progress) if resume and self.folder else None
        clock = Clock(self.options.time_limit, started, checkpoint.seconds if checkpoint else 0.0)
        with clock.watching_compilation(lambda: self.progress.say(COMPILING)):
            return search(self.task, self.options, clock, self.progress, self.folder, checkpoint, start), clock

    def _unchecked_result(self, found: Found, clock: Clock) -> Result:
        corpus, checkpoint = self.task.corpus, found.checkpoint
        return Result(
            status="unchecked" if found.status == "optimal" else found.status,
            vocab_size=int(self.task.vocab_size),
            tokens=found.tokens,
            lower_bound=found.lower_bound,
            bpe_tokens=found.bpe_tokens,
            tokenizer=Tokenizer(
                found.vocabulary, corpus.pretokenizer, corpus.special_tokens, unicode=corpus.unicode, **vars(self.roles)
            ),
            scope=self.task.scope(),
            seconds=round(clock.seconds, 3),
            lp_value=found.lp_value,
            rounding_tokens=found.rounding_tokens,
            unverified_bound=found.unverified_bound,
            checked=False,
            text={
                "name": corpus.name,
                "bytes": corpus.total_bytes,
                "characters": corpus.characters,
                "pretokens": sum(corpus.counts),
                "words": len(corpus.words),
                "special_count": corpus.special_count,
            },
            options=self.options.describe(),
            rounds=found.rounds,
            certificate=found.certificate,
            _checkpoint=CheckpointFile.at(checkpoint) if isinstance(checkpoint, Path) else checkpoint,
        )
