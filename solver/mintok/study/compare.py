"""`mintok.compare`: ways to choose a vocabulary of one size, measured on the same pretokens against the bound."""

import dataclasses
import math
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from mintok import tables
from mintok.display import show_token
from mintok.errors import InputError, warn
from mintok.problem.goal import Goal
from mintok.problem.scope import ENCODERS, FEWEST
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.held_out import HeldOut, count_tokens, measures, read_held_out
from mintok.run.min_count import choose_min_count
from mintok.run.request import Request
from mintok.run.result import MERGE_LISTS, Result
from mintok.run.solving import Run
from mintok.run.summary import describe_limits, describe_request
from mintok.search.clock import Clock
from mintok.search.record import gap_percent
from mintok.study import DEFAULT_SECONDS
from mintok.study.measured.measuring import small_text_warnings
from mintok.study.methods import baselines, roundings, search_under
from mintok.study.split import Split
from mintok.tables import Column
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import Encoder, PlainBpe
from mintok.tokenizer.fewest import Fewest

OURS = "mintok"
# The order in the examples of tokenization-scorer, which goes with "Tokenization and the Noiseless Channel" (2023).
RENYI_ORDER = 2.5
_UNUSED_SHOWN = 12
_COLUMNS = (
    *("method", "vocab_size", "tokens", "gap_percent", "bytes_per_token", "tokens_per_word"),
    Column("renyi_efficiency", "Rényi", "{:.3f}".format),
    Column("vocabulary_used", "used", "{:.1%}".format),
    Column("unused_tokens_hex", "unused", lambda tokens: f"{len(tokens):,}"),
)


@dataclass(frozen=True)
class Row:
    """One method on one text.

    Attributes:
        method: Its name.
        vocab_size: The size that it reached, which the Rényi efficiency and the share used refer to.
        tokens: The text's count, special tokens included, or the value of the objective under `weights` or `fair`.
        gap_percent: To the bound for this text, if there is one that covers the method's encoder.
        bytes_per_token: Of the plain count, without the special tokens.
        tokens_per_word: Likewise. A word is a pretoken.
        renyi_efficiency: The Rényi entropy of order 2.5 of the token counts, over the logarithm of the size.
        vocabulary_used: The share of the vocabulary that occurs.
        unused_tokens_hex: The learned tokens that never occur.
        source_tokens: Each source's plain count, if they were counted apart.
    """

    method: str
    vocab_size: int
    tokens: int
    gap_percent: float | None
    bytes_per_token: float
    tokens_per_word: float
    renyi_efficiency: float
    vocabulary_used: float
    unused_tokens_hex: list[str]
    source_tokens: list[int] | None = None


@dataclass(frozen=True, repr=False)
class Table:
    """All methods on one text.

    Attributes:
        name: The text's name.
        scope: What the bound covers.
        lower_bound: It holds for any vocabulary in scope on this text under the scope's encoder, whatever it was
            trained on.
        rows: One for each method, and mintok's last.
        sources: Each source's name, measures and `weight`, if they were counted apart.
    """

    name: str
    scope: dict[str, Any]
    lower_bound: int | None
    rows: list[Row]
    sources: list[dict[str, Any]] | None = None

    @property
    def ours(self) -> Row:
        """The row of the search's best vocabulary."""
        return self.rows[-1]

    def __repr__(self) -> str:
        return str(self._shown("methods", self.name))

    def _repr_html_(self) -> str:
        return self._shown("methods", self.name)._repr_html_()

    def _shown(self, name: str, title: str, caption: str = "") -> tables.Table:
        bound = "no bound" if self.lower_bound is None else f"lower bound {self.lower_bound:,}"
        return tables.table_of(name, f"{title}; {bound}", caption, _COLUMNS, map(vars, self.rows))


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns. Printed, or shown in a notebook, it is the command's tables.

    Attributes:
        vocab_size: The size that was asked for.
        status: How the search ended.
        training: The methods on the text that they were trained on.
        held_out: The same vocabularies on the held-out text, if there was any.
        warnings: Any caveat.
        split: Why BPE falls short on the training text, unless lists of merges were left out.
    """

    vocab_size: int
    status: str
    training: Table
    held_out: Table | None
    warnings: list[str]
    split: Split | None = None

    def as_json(self) -> dict[str, Any]:
        """What `mintok compare --json` prints."""
        return dataclasses.asdict(self)

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables())

    def tables(self) -> Iterator[tables.Table]:
        training, scope = self.training, "\n".join(describe_request(self.training.scope))
        yield training._shown("methods", f"Trained on {training.name} ({self.status})", scope)
        if training.sources:
            yield _by_source(training)
        if held_out := self.held_out:
            yield held_out._shown("held-out", f"Held out: {held_out.name}", _held_out_verdict(held_out))
        if self.split:
            yield self.split.table()


def compare(
    corpus: Corpus,
    vocab_size: int | None = None,
    held_out: HeldOut | None = None,
    *,
    lists: bool = True,
    progress: bool = False,
    **options: Any,
) -> Comparison:
    """Train BPE and the other methods at one size, and measure each beside the best vocabulary and its bound.

    Args:
        corpus: The training text.
        vocab_size: The size for every method, with the 256 bytes and the special tokens.
        held_out: More text to measure the same vocabularies on: a `Corpus`, or paths to read as `corpus` was.
        lists: Also search under the other encoders, to show why BPE falls short. It is ignored with a base or `fair`.
        progress: Report on standard error.
        **options: Those of `solve`. The encoder and the constraints also decide which methods take part.
            `time_limit` is the most for each of the plain LP, the searches and the held-out bound, and 300 by default.
    """
    request = Request.on(corpus, **{"time_limit": DEFAULT_SECONDS} | options)
    comparison = compare_under(request, corpus, vocab_size, held_out, lists, Progress(progress))
    warn(comparison.warnings)
    return comparison


def compare_under(
    request: Request, corpus: Corpus, vocab_size: int | None, held_out: HeldOut | None, lists: bool, progress: Progress
) -> Comparison:
    task, time_limit = request.task(corpus, vocab_size), request.search.time_limit
    unseen = None if held_out is None else request.adopt(read_held_out(held_out, task.corpus, progress.enabled))
    if request.chooses_min_count:
        clock = Clock(time_limit, time.monotonic())
        with clock.watching_compilation():
            request = request.with_min_count(choose_min_count(task, request.search, clock, progress))
        task = request.task(task.corpus, vocab_size)
    warnings = small_text_warnings(corpus, task.budget)
    with progress.phase("training the baselines"):
        rivals = baselines(task, request.base, warnings)
    merges = task.constraints.merges
    if not merges:
        with progress.phase("solving the plain LP"):
            rivals |= roundings(task, time_limit, warnings)
    if limits := describe_limits(task.constraints.as_json()):
        warnings.append(
            f"the bound covers only vocabularies in which each learned token {limits}. BPE, WordPiece "
            "and Unigram are not held to that, so they can lie below it"
        )

    with progress.phase("choosing a start"):
        start = [] if merges else _best_start(task, rivals)
    settled = dataclasses.replace(request, scope=task.constraints)
    result = search_under(task.constraints.encoder, settled, task.corpus, task.vocab_size, start, progress)
    warnings += result.warnings
    methods = rivals | {OURS: result.tokenizer.encoder}

    status, unseen_table = result.status, None
    if unseen is not None:
        # A token's count in the training text says nothing of its count in this one, which has no sources.
        relaxation = dataclasses.replace(request.search, cuts=(), branch=False, local_search=not merges)
        plain = dataclasses.replace(settled.with_min_count(1), goal=Goal(), search=relaxation)
        bounded = None
        if status != "interrupted":
            progress.say("Bounding the held-out text.")
            try:
                bounded = Run(plain, progress, is_limit_a_cap=True).solve(unseen, vocab_size)
            except InputError as error:
                warnings.append(f"the held-out text gets no bound: {error}")
            else:
                status = "interrupted" if bounded.status == "interrupted" else status
        unseen_table = _table(methods, unseen, plain, bounded, progress)
    training, split = _table(methods, task.corpus, settled, result, progress), None
    if lists and status != "interrupted" and not request.base and not request.goal.fair and result.bpe_tokens:
        split = _split(result, settled, task.corpus, progress)
        status = status if split else "interrupted"
    return Comparison(task.vocab_size, status, training, unseen_table, warnings, split)


def _split(first: Result, request: Request, corpus: Corpus, progress: Progress) -> Split | None:
    """With a search under each other encoder. None if one is interrupted."""
    assert first.bpe_tokens is not None
    runs = {first.encoder: (first.tokens, first.lower_bound)}
    for encoder in ENCODERS:
        if encoder not in runs:
            start = first.vocabulary if encoder == FEWEST else ()
            result = search_under(encoder, request, corpus, first.vocab_size, start, progress)
            if result.status == "interrupted":
                return None
            runs[encoder] = result.tokens, result.lower_bound
    return Split.of(first.vocab_size, first.bpe_tokens, runs)


def _best_start(task: Task, rivals: dict[str, Encoder]) -> list[bytes]:
    """From the best rival's vocabulary, the search cannot end behind any that is in scope, however short the time."""
    scope, goal = task.constraints, task.goal

    def within_length(rival: Encoder) -> Encoder:
        longest = scope.max_token_length
        return Fewest(t for t in rival.vocabulary if t in scope.required or len(t) <= (longest or len(t)))

    def value(rival: Encoder) -> int:
        sources = [task.corpus] if goal.is_plain else task.corpus.sources
        return goal.value([count_tokens(rival, source) for source in sources])

    return min(map(within_length, rivals.values()), key=value).vocabulary


def _table(
    methods: dict[str, Encoder], text: Corpus, request: Request, run: Result | None, progress: Progress
) -> Table:
    """`run` has the bound."""
    goal, sources, bound = request.goal, None, run.lower_bound if run else None

    def bound_for(encoder: Encoder) -> int | None:
        is_list = isinstance(encoder, PlainBpe) or not encoder.vocabulary
        return bound if is_list or not run or run.bound_kind != MERGE_LISTS else None

    if goal.by_source:
        weighted = zip(text.sources, goal.weights_of(text), strict=True)
        sources = [measures(source) | {"weight": weight} for source, weight in weighted]
    with progress.phase("measuring the methods"):
        rows = [_row(name, encoder, text, goal, bound_for(encoder)) for name, encoder in methods.items()]
    return Table(text.name, text.scope() | request.scope.as_json() | goal.as_json(text), bound, rows, sources)


def _row(name: str, encoder: Encoder, corpus: Corpus, goal: Goal, lower_bound: int | None) -> Row:
    uses = encoder.uses(corpus.words, corpus.counts)
    all_uses = [*uses.values(), *filter(None, corpus.count_by_special)]
    source_tokens = [count_tokens(encoder, source) for source in corpus.sources] if goal.by_source else None
    tokens = goal.value(source_tokens or [sum(all_uses)])
    size = 256 + len(corpus.special_tokens) + len(encoder.vocabulary)
    ordinary_tokens = uses.total()
    return Row(
        method=name,
        vocab_size=size,
        tokens=tokens,
        gap_percent=None if lower_bound is None else gap_percent(tokens, lower_bound),
        bytes_per_token=corpus.total_bytes / ordinary_tokens,
        tokens_per_word=ordinary_tokens / sum(corpus.counts),
        renyi_efficiency=_renyi_efficiency(all_uses, size),
        vocabulary_used=len(all_uses) / size,
        unused_tokens_hex=sorted(token.hex() for token in encoder.vocabulary if token not in uses),
        source_tokens=source_tokens,
    )


def _renyi_efficiency(uses: Collection[int], vocab_size: int) -> float:
    """The Rényi entropy of tokens that are used this often, as a share of the most that this size can have."""
    total = sum(uses)
    power_sum = math.fsum((count / total) ** RENYI_ORDER for count in uses)
    return math.log(1 / power_sum) / (RENYI_ORDER - 1) / math.log(vocab_size)


def _by_source(table: Table) -> tables.Table:
    """There may be a hundred sources, so each is a line, beside the rival that comes nearest."""
    rival = min(table.rows[:-1], key=lambda row: row.tokens)
    counts = zip(table.sources or (), rival.source_tokens or (), table.ours.source_tokens or (), strict=True)
    rows = [(source["name"], source["weight"], theirs, ours) for source, theirs, ours in counts]
    return tables.Table("sources", "By source", "", ("source", "weight", rival.method, table.ours.method), rows)


def _held_out_verdict(table: Table) -> str:
    ours = table.ours
    winners = sorted((row for row in table.rows if row.tokens < ours.tokens), key=lambda row: row.tokens)
    if winners:
        margins = "; ".join(f"{row.method} (by {ours.tokens - row.tokens:,})" for row in winners)
        verdict = f"On the held-out text mintok loses to: {margins}."
    else:
        verdict = "On the held-out text no other method uses fewer tokens than mintok."
    if unused := ours.unused_tokens_hex:
        shown = " ".join(f'"{show_token(bytes.fromhex(token))}"' for token in unused[:_UNUSED_SHOWN])
        more = f" and {len(unused) - _UNUSED_SHOWN:,} more" if len(unused) > _UNUSED_SHOWN else ""
        verdict += f"\nIts tokens that never occur there: {shown}{more}"
    return verdict
