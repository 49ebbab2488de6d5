"""`mintok.solve`: wiring a request, a search and a folder together."""

import contextlib
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mintok.errors import InputError, warn
from mintok.formats.base import Base
from mintok.formats.importing import TokenizerSource, load_vocabulary
from mintok.formats.roles import Roles
from mintok.formats.saved import Tokenizer
from mintok.primal import DEFAULT_ROUNDING
from mintok.problem.goal import Weights
from mintok.problem.scope import Tokens
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.checking import check
from mintok.run.folder import CHECKPOINT_NAME, hold_folder, stored_outline, stored_result, stored_scope
from mintok.run.held_out import HeldOut, HeldOutWords, as_trained, count_tokens, measures, read_held_out
from mintok.run.min_count import with_chosen_min_count, with_min_count
from mintok.run.rare_tokens import rare_token_warnings
from mintok.run.request import AUTO, MinCount, Request
from mintok.run.result import CheckpointFile, Result, write_outputs
from mintok.run.searching import Found, find_checkpoint, search
from mintok.search.clock import Clock
from mintok.search.options import Options, OwnRounding, OwnSeparator, families_of
from mintok.search.parameters import Parameters
from mintok.text.corpus import Corpus
from mintok.tokenizer.fewest import Fewest

COMPILING = "Compiling the solver's kernels. They are cached, so only the first run waits for this."

Start = Tokenizer | Result | str | os.PathLike[str] | Iterable[bytes]


def solve(
    corpus: Corpus,
    vocab_size: int,
    *,
    max_token_length: int | None = None,
    min_count: MinCount = 1,
    require: Tokens | None = None,
    forbid: Tokens | None = None,
    forbid_pattern: str | Iterable[str] | None = None,
    whole_characters: bool = False,
    extend: TokenizerSource | Base | None = None,
    prune: TokenizerSource | Base | None = None,
    by_source: bool = False,
    weights: Weights | None = None,
    fair: bool = False,
    held_out: HeldOut | None = None,
    time_limit: float | None = None,
    gap: float | None = None,
    seed: int = 0,
    threads: int = 1,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
    lp: str = "auto",
    cuts: str | Iterable[str | OwnSeparator] | None = None,
    rounding: str | OwnRounding | None = None,
    local_search: bool = True,
    branch: bool = True,
    start: Start | None = None,
    parameters: Parameters | Mapping[str, Any] | None = None,
    bos: str | None = None,
    eos: str | None = None,
    pad: str | None = None,
    chat_template: str | os.PathLike[str] | None = None,
) -> Result:
    """Find the vocabulary that writes `corpus` in the fewest tokens, and prove a lower bound.

    Ctrl-C during the search or the check returns an unchecked result with the status "interrupted". Each of the
    result's `warnings` is also given as a `RunWarning`.

    Args:
        corpus: The training text.
        vocab_size: The number of ids: the 256 bytes, the special tokens and the learned tokens. Slots that save
            nothing on the text go to tokens that are likely to serve other text.
        max_token_length: Leave out tokens of more bytes than this.
        min_count: Leave out tokens that occur less often. "auto" chooses the count on text that it sets aside.
        require: A token or tokens, as str or bytes, that the vocabulary must hold.
        forbid: A token or tokens that it must lack.
        forbid_pattern: A regular expression, or several, that must find no match in any learned token.
        whole_characters: Learn only tokens that are valid UTF-8.
        extend: A tokenizer whose tokens and ids all stay: a path, hf:OWNER/NAME, a `Tokenizer` or a `Base`.
        prune: A tokenizer whose tokens are the only candidates. For both, `corpus` must be split as it splits.
        by_source: Count each source of the corpus apart, in `Result.sources`.
        weights: One number for each source. Minimise the sum of weight × tokens.
        fair: Minimise the largest weight × tokens of any source.
        held_out: Text to measure the result on, in `Result.held_out`: a `Corpus`, or paths to read as `corpus` was.
        time_limit: Stop the search after this many seconds.
        gap: Stop once (tokens − bound) / bound is at most this many percent.
        seed: For the local search, and for what "auto" sets aside.
        threads: The number of cores to use. The result does not depend on it.
        out: A folder for the run's files. Only a run that has one keeps a checkpoint as it goes.
        resume: Carry on from the checkpoint in `out`.
        force: Replace a run or a tokenizer that is in `out`.
        progress: Report on standard error.
        lp: The LP engine: "auto", "highs" or "first-order".
        cuts: The cut families, by name or your own, or "none".
        rounding: How the LP's point becomes a vocabulary, by name or your own function.
        local_search: Improve each rounding by local search.
        branch: Branch once the cuts gain no more, and do not stop there.
        start: A first incumbent: what `extend` takes but a `Base`, a `Result`, or tokens as bytes.
        parameters: Changes to the constants of the search: a `Parameters`, or a dict by dotted name.
        bos: The special token that begins a document.
        eos: The special token that ends a document.
        pad: The special token that pads a batch.
        chat_template: A Jinja template, or its path, to store in the export.

    Raises:
        InputError: If an argument is bad, or two contradict each other.
        SolverError: If the solver fails, or the checker does not accept its certificate.
    """
    families, rounding = families_of(cuts), rounding or DEFAULT_ROUNDING
    options = Options(
        time_limit, gap, seed, lp, families, rounding, local_search, branch, threads, Parameters.of(parameters)
    )
    request = Request.on(
        corpus,
        max_token_length=max_token_length,
        min_count=min_count,
        require=require,
        forbid=forbid,
        forbid_pattern=forbid_pattern,
        whole_characters=whole_characters,
        extend=extend,
        prune=prune,
        by_source=by_source,
        weights=weights,
        fair=fair,
    )
    roles = Roles.choose(bos, eos, pad, chat_template)
    run = Run(request, options, Progress(progress), None if out is None else Path(out), resume, force, roles)
    result = run.solve(corpus, vocab_size, _start_tokens(start), held_out)
    warn(result.warnings)
    return result


def _start_tokens(start: Start | None) -> list[bytes]:
    if start is None:
        return []
    if isinstance(start, Tokenizer | Result):
        return list(start.vocabulary)
    if isinstance(start, str | os.PathLike):
        return load_vocabulary(start)
    tokens = list(start) if isinstance(start, Iterable) else [start]
    if not all(isinstance(token, bytes) for token in tokens):
        raise InputError("`start` must be a tokenizer's path, a mintok.Tokenizer or Result, or tokens as bytes")
    return [token for token in tokens if len(token) > 1]


@dataclass(frozen=True)
class Run:
    """All of a run but its text and its size. `gap` and `compare` make their own."""

    request: Request
    options: Options
    progress: Progress
    folder: Path | None = None
    resume: bool = False
    force: bool = False
    roles: Roles = field(default_factory=Roles)

    def __post_init__(self) -> None:
        if self.resume and self.folder is None:
            raise InputError("`resume` needs the run's folder: give `out`")
        if self.resume and self.force:
            raise InputError("`resume` carries a run on and `force` replaces it: give one of them")

    def solve(self, corpus: Corpus, vocab_size: int, start: list[bytes], held_out: HeldOut | None = None) -> Result:
        task = self.request.task(corpus, vocab_size, self.roles)
        folder, template = self.folder, self.roles.chat_template
        with hold_folder(folder, self.resume, self.force, template) if folder else contextlib.nullcontext():
            unseen = None
            if held_out is not None:
                unseen = HeldOutWords.of(
                    as_trained(read_held_out(held_out, task.corpus, self.progress.enabled), task.corpus)
                )
            is_resumed = self.resume and folder is not None and os.path.exists(folder / CHECKPOINT_NAME)
            carried_on = folder if folder and is_resumed and _holds_one_run(folder) else None
            earlier = _stored_tokenizer(carried_on) if carried_on else None
            task, found, unseen, clock = self._search(task, start, unseen, earlier)
            with clock.catching_signals():
                with self.progress.phase("Measuring the vocabulary"):
                    result = self._unchecked_result(task, found, unseen, clock, earlier)
                if carried_on and not unseen:
                    result = _with_stored_held_out(result, stored_result(carried_on))
                if folder:
                    with self.progress.phase("Saving the result"):
                        warnings = write_outputs(result, folder, bool(carried_on), self.force or is_resumed)
                    result = replace(result, warnings=(*result.warnings, *warnings))
                return check(result, found.status, folder, clock, self.progress)

    def _search(
        self, task: Task, start: list[bytes], unseen: HeldOutWords | None, earlier: Tokenizer | None
    ) -> tuple[Task, Found, HeldOutWords | None, Clock]:
        """A method of its own, so that the arrays of the checkpoint that it resumes are let go before the check."""
        started, checkpoint = time.monotonic(), None
        if self.resume and self.folder:
            if self.request.chooses_min_count:
                task = with_min_count(task, (stored_scope(self.folder) or {}).get("min_count", 1))
            checkpoint = find_checkpoint(self.folder, task, self.progress)
        if unseen is None and checkpoint and checkpoint.held_out:
            unseen = HeldOutWords.unpacked(checkpoint.held_out)
        clock = Clock(self.options.time_limit, started, checkpoint.seconds if checkpoint else 0.0)
        with clock.watching_compilation(lambda: self.progress.say(COMPILING)):
            if self.request.chooses_min_count and not checkpoint:
                task = with_chosen_min_count(task, self.options, clock, self.progress)
            found = search(
                task,
                self.options,
                clock,
                self.progress,
                self.folder,
                checkpoint,
                start,
                self.request.base,
                held_out=unseen.packed() if unseen else b"",
                earlier=earlier.vocabulary if earlier else None,
            )
        return task, found, unseen, clock

    def _unchecked_result(
        self, task: Task, found: Found, held_out: HeldOutWords | None, clock: Clock, earlier: Tokenizer | None
    ) -> Result:
        corpus, checkpoint, base, is_auto = (
            task.corpus,
            found.checkpoint,
            self.request.base,
            self.request.chooses_min_count,
        )
        tokenizer = self._tokenizer(found.vocabulary, corpus, earlier)
        chosen = len(found.vocabulary) - found.spare_slots - len(task.constraints.required)
        return Result(
            status="unchecked" if found.status == "optimal" else found.status,
            vocab_size=int(task.vocab_size),
            tokens=found.tokens,
            lower_bound=found.lower_bound,
            bpe_tokens=found.bpe_tokens,
            tokenizer=tokenizer,
            scope=task.scope(),
            seconds=round(clock.seconds, 3),
            lp_value=found.lp_value,
            rounding_tokens=found.rounding_tokens,
            unverified_bound=found.unverified_bound,
            checked=False,
            text=measures(corpus) | {"words": len(corpus.words)},
            options=self.options.describe() | ({"min_count": AUTO} if is_auto else {}),
            rounds=found.rounds,
            certificate=found.certificate,
            bpe_practice=found.baseline.name,
            sources=_source_figures(task, found) if task.goal.by_source else None,
            held_out=None if held_out is None else _held_out_figures(held_out, tokenizer, found),
            base=base.describe(tokenizer, corpus) if base else None,
            warnings=(*(base.notes if base else ()), *rare_token_warnings(found.rare_tokens, chosen, is_auto)),
            gap_cause=found.gap_cause._asdict() if found.gap_cause else None,
            spare_slots=found.spare_slots,
            _checkpoint=CheckpointFile.at(checkpoint) if isinstance(checkpoint, Path) else checkpoint,
        )

    def _tokenizer(self, vocabulary: list[bytes], corpus: Corpus, earlier: Tokenizer | None) -> Tokenizer:
        """A resumed run keeps the roles and the template that are not given anew."""
        roles = self.roles.over(earlier.roles) if earlier else self.roles
        if base := self.request.base:
            return base.derive(vocabulary, corpus, base.roles_under(roles))
        made_under: dict[str, Any] = {"unicode": corpus.unicode, "reading": corpus.reading}
        return Tokenizer(vocabulary, corpus.pretokenizer, corpus.special_tokens, **made_under, **vars(roles))


def _stored_tokenizer(folder: Path) -> Tokenizer | None:
    """None if the run has no result yet."""
    return Tokenizer.load(folder) if stored_result(folder) else None


def _holds_one_run(folder: Path) -> bool:
    """False if a run with `force` was killed after its first checkpoint, and so left the result that it replaces."""

    def task_of(stored: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """One run may be resumed under other releases of the libraries."""
        scope = stored.get("scope", {})
        return stored.get("vocab_size"), {key: scope[key] for key in scope if key not in ("unicode", "split_by")}

    result = stored_result(folder)
    return not result or task_of(result) == task_of(stored_outline(folder))


def _with_stored_held_out(result: Result, stored: dict[str, Any]) -> Result:
    """A checkpoint of release 0.1 lacks the held-out words, so their counts hold only for the same vocabulary."""
    if not stored.get("held_out"):
        return result
    if stored.get("vocabulary_hex") == [token.hex() for token in result.vocabulary]:
        return replace(result, held_out=stored["held_out"])
    warning = (
        "the earlier vocabulary needed {tokens:,} tokens on {name}, and BPE {bpe_tokens:,}. To count the new one, "
        "resume with `held_out` again"
    ).format(**stored["held_out"])
    return replace(result, warnings=(*result.warnings, warning))


def _source_figures(task: Task, found: Found) -> list[dict[str, Any]]:
    sources = zip(task.corpus.sources, task.goal.weights_of(task.corpus), found.source_tokens, strict=True)
    return [measures(source) | {"weight": weight, "tokens": tokens} for source, weight, tokens in sources]


def _held_out_figures(held_out: HeldOutWords, tokenizer: Tokenizer, found: Found) -> dict[str, Any]:
    return held_out.measures | {
        "tokens": count_tokens(tokenizer.encoder, held_out),
        "bpe_tokens": count_tokens(found.baseline.encoder, held_out),
        "bpe_fewest_tokens": count_tokens(Fewest(found.baseline.encoder.vocabulary), held_out),
    }
