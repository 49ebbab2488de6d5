"""`mintok.solve`, and `Run`, through which every command and study solves."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mintok.baselines.practices import Baseline
from mintok.errors import InputError, warn
from mintok.formats.importing import load_ranked_vocabulary
from mintok.formats.lineage import PRUNE
from mintok.formats.saved import Tokenizer
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run import compiling
from mintok.run.checking import check
from mintok.run.checkpoint import Saver
from mintok.run.concluding import Outcome, fewest_outcome, make_result
from mintok.run.folder import hold_folder, stored_scope
from mintok.run.held_out import HeldOut, HeldOutWords, as_trained, count_tokens, read_held_out
from mintok.run.min_count import choose_min_count
from mintok.run.request import Request
from mintok.run.result import CheckpointFile, Result, write_outputs
from mintok.run.resuming import Earlier
from mintok.run.round_table import RoundTable
from mintok.run.starting import first_state
from mintok.search.assembly import assemble
from mintok.search.clock import Clock
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.text.corpus import Corpus
from mintok.tokenizer.fewest import Fewest

COMPILING = "Compiling the solver's kernels. They are cached, so only the first run waits for this."

Start = Tokenizer | Result | str | os.PathLike[str] | Iterable[bytes]


def solve(
    corpus: Corpus,
    vocab_size: int | None = None,
    *,
    held_out: HeldOut | None = None,
    start: Start | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Find the vocabulary that writes `corpus` in the fewest tokens, and prove a lower bound.

    Ctrl-C during the search or the check returns an unchecked result with the status "interrupted". Each of the
    result's `warnings` is also given as a `RunWarning`.

    Args:
        corpus: The training text. To extend or prune a tokenizer, it must be split as that splits.
        vocab_size: The number of ids: the 256 bytes, the special tokens and the learned tokens. An extension can give
            `add` in its place.
        held_out: Text to measure the result on, in `Result.held_out`: a `Corpus`, or paths to read as `corpus` was.
        start: A first incumbent: a tokenizer's path, hf:OWNER/NAME, a `Tokenizer`, a `Result`, or tokens as bytes.
        out: A folder for the run's files. Only a run that has one keeps a checkpoint as it goes.
        resume: Carry on from the checkpoint in `out`.
        force: Replace a run or a tokenizer that is in `out`.
        progress: Report on standard error.
        **options: The scope, the objective, the search and the roles, named as the flags of `mintok solve` are: such
            as `encoder`, `min_count`, `forbid`, `extend`, `fair`, `time_limit`, `gap`, `threads` and `eos`.

    Raises:
        InputError: If an argument is bad, or two contradict each other.
        SolverError: If the solver fails, or the checker does not accept its certificate.
    """
    folder = None if out is None else Path(out)
    request = Request.on(corpus, stored_scope(folder) if folder and resume else None, **options)
    run = Run(request, Progress(progress), folder, resume, force)
    result = run.solve(corpus, vocab_size, _start_tokens(start), held_out)
    warn(result.warnings)
    return result


def _start_tokens(start: Start | None) -> list[bytes]:
    if start is None:
        return []
    if isinstance(start, Tokenizer | Result):
        return list(start.vocabulary)
    if isinstance(start, str | os.PathLike):
        return load_ranked_vocabulary(start)
    tokens = list(start) if isinstance(start, Iterable) else [start]
    if not all(isinstance(token, bytes) for token in tokens):
        raise InputError("`start` must be a tokenizer's path, a mintok.Tokenizer or Result, or tokens as bytes")
    return [token for token in tokens if len(token) > 1]


@dataclass(frozen=True)
class Run:
    """A request, and where its outcome goes."""

    request: Request
    progress: Progress
    folder: Path | None = None
    resume: bool = False
    force: bool = False
    is_limit_a_cap: bool = False  # as for `Clock`

    def __post_init__(self) -> None:
        if self.resume and self.folder is None:
            raise InputError("`resume` needs the run's folder: give `out`")
        if self.resume and self.force:
            raise InputError("`resume` carries a run on and `force` replaces it: give one of them")

    def solve(
        self, corpus: Corpus, vocab_size: int | None, start: Sequence[bytes] = (), held_out: HeldOut | None = None
    ) -> Result:
        request, folder, progress = self.request, self.folder, self.progress
        task = request.task(corpus, vocab_size)
        with contextlib.ExitStack() as stack:
            if folder:
                stack.enter_context(hold_folder(folder, self.resume, self.force, request.roles.chat_template))
            unseen = None if held_out is None else self._read(held_out, task.corpus)
            started = time.monotonic()
            earlier = Earlier.in_folder(folder, progress) if folder and self.resume else Earlier()
            unseen = unseen or earlier.held_out
            clock = Clock(request.search.time_limit, started, earlier.seconds, self.is_limit_a_cap)
            start_helpers = stack.enter_context(compiling.helpers(request.search.threads - 1))
            stack.enter_context(clock.watching_compilation(lambda: progress.say(COMPILING), start_helpers))
            task = self._settled(task, earlier, clock)
            state, baseline = first_state(task, request.search, clock, progress, request.base, earlier.checkpoint)
            if start and not task.constraints.merges:
                with progress.phase("Counting the text under the given vocabulary"):
                    state.incumbent.offer_trimmed(state.problem.index.colours_of(start))
            stack.enter_context(clock.catching_signals())
            saver = Saver(task, clock, progress, folder, unseen.packed() if unseen else b"")
            result = self._search(task, state, baseline, start, earlier, saver, clock)
            del state  # the check needs the room
            with progress.phase("Measuring the vocabulary"):
                result = _with_held_out(result, unseen, baseline) if unseen else earlier.with_its_held_out(result)
            return self._save_and_check(result, earlier, clock)

    def _read(self, held_out: HeldOut, training: Corpus) -> HeldOutWords:
        return HeldOutWords.of(as_trained(read_held_out(held_out, training, self.progress.enabled), training))

    def _settled(self, task: Task, earlier: Earlier, clock: Clock) -> Task:
        """With its minimum count chosen, and found to be the task of the checkpoint."""
        checkpoint, request = earlier.checkpoint, self.request
        if request.chooses_min_count:
            count = checkpoint.min_count if checkpoint else choose_min_count(task, request.search, clock, self.progress)
            task = replace(task, constraints=replace(task.constraints, min_count=count))
        if checkpoint:
            checkpoint.require_task(task)
            self.progress.say(f"Resuming from the checkpoint in {self.folder}.")
        return task

    def _search(
        self,
        task: Task,
        state: SearchState,
        baseline: Baseline,
        start: Sequence[bytes],
        earlier: Earlier,
        saver: Saver,
        clock: Clock,
    ) -> Result:
        request, progress = self.request, self.progress
        table = RoundTable(progress, request.is_open_ended)

        def observe(record: Round) -> None:
            table.show(record)
            table.advise(state.rounds)
            saver.save_if_due(state)

        if task.constraints.merges:
            # A model may have been trained on the earlier ids, so they change only for a gain.
            starts = [earlier.tokenizer.vocabulary if earlier.tokenizer else (), baseline.encoder.vocabulary, start]
            outcome = self._search_lists(task, state, baseline, list(filter(None, starts)) or [()], clock, observe)
        else:
            search = assemble(state, request.search, clock, progress)
            status, tokens = search.run(observe), state.incumbent.tokens
            with progress.phase("Filling the spare slots"):
                outcome = fewest_outcome(request, task, state.incumbent, status, baseline, earlier.tokenizer)
            if state.incumbent.tokens < tokens:
                outcome = outcome._replace(status=search.status() or status)
            del search
        saved = saver.save_at_end(state)
        result = make_result(request, task, state, outcome, baseline, earlier.tokenizer, progress)
        return replace(result, _checkpoint=CheckpointFile.at(saved) if isinstance(saved, Path) else saved)

    def _search_lists(
        self,
        task: Task,
        state: SearchState,
        baseline: Baseline,
        starts: Sequence[Sequence[bytes]],
        clock: Clock,
        observe: Callable[[Round], None],
    ) -> Outcome:
        from mintok.merging.lists import Appended, Lists, Pruned
        from mintok.search.merge_search import MergeSearch

        base, index, words = self.request.base, state.problem.index, task.corpus.words
        with self.progress.phase("Counting the text under the first list"):
            if base and base.ranked and base.mode == PRUNE:
                lists: Lists = Pruned(index, words, task.budget, base.ranked)
            else:
                lists = Appended(index, words, task.budget, base.ranked if base else None, baseline.encoder.vocabulary)
            search = MergeSearch(state, lists, starts, baseline.tokens, self.request.search, clock, self.progress)
        status = search.run(observe)
        return Outcome(status, search.best.encoder, search.best.chosen)

    def _save_and_check(self, found: Result, earlier: Earlier, clock: Clock) -> Result:
        """No file says "optimal" before the checker has."""
        status = "unchecked" if found.status == "optimal" else found.status
        result = replace(found, status=status, seconds=round(clock.seconds, 3))
        if self.folder:
            with self.progress.phase("Saving the result"):
                force = self.force or earlier.checkpoint is not None
                warnings = write_outputs(result, self.folder, earlier.owns_folder, force)
            result = replace(result, warnings=(*result.warnings, *warnings))
        return check(result, found.status, self.folder, clock, self.progress)


def _with_held_out(result: Result, held_out: HeldOutWords, baseline: Baseline) -> Result:
    counts = {
        "tokens": count_tokens(result.tokenizer.encoder, held_out),
        "bpe_tokens": count_tokens(baseline.encoder, held_out),
        "bpe_fewest_tokens": count_tokens(Fewest(baseline.encoder.vocabulary), held_out),
    }
    return replace(result, held_out=held_out.measures | counts)
