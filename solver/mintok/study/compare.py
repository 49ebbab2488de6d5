"""Several ways to choose a vocabulary of one size, measured on the same pretokens against the bound."""

import dataclasses
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from mintok.errors import InputError
from mintok.primal.greedy import greedy_vocabulary
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.solving import solve
from mintok.search.options import Options
from mintok.search.plain_lp import round_relaxation
from mintok.study import DEFAULT_SECONDS, trainers
from mintok.study.usage import Usage, gap_percent, small_text_warnings
from mintok.text.corpus import Corpus
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import WordEncoder, by_merges, single_bytes
from mintok.tokenizer.tokenizer import Tokenizer

OURS = "mintok"
LP_ROUNDINGS = ("det", "bias", "int", "bpe")


class _Method(NamedTuple):
    name: str
    learned: list[bytes]
    encode_word: WordEncoder

    @classmethod
    def with_fewest_tokens(cls, name: str, learned: list[bytes]) -> "_Method":
        return cls(name, learned, Tokenizer(learned).segment)


@dataclass(frozen=True)
class Row:
    """One method on one text. `vocab_size` is the size that the method reached, which the two shares refer to."""

    method: str
    vocab_size: int
    tokens: int
    gap_percent: float | None
    bytes_per_token: float
    tokens_per_word: float
    renyi_efficiency: float
    vocabulary_used: float
    unused_tokens_hex: list[str]


@dataclass(frozen=True)
class Table:
    """`lower_bound` holds for any vocabulary in scope on this text, whatever it was trained on."""

    name: str
    scope: dict[str, Any]
    lower_bound: int | None
    rows: list[Row]

    @property
    def ours(self) -> Row:
        return self.rows[-1]


@dataclass(frozen=True)
class Comparison:
    vocab_size: int
    status: str
    training: Table
    held_out: Table | None
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def compare(
    corpus: Corpus,
    vocab_size: int,
    held_out: Corpus | None = None,
    *,
    time_limit: float | None = DEFAULT_SECONDS,
    gap: float | None = None,
    max_token_length: int | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: bool = False,
) -> Comparison:
    """`time_limit` applies to each of the plain LP, the search and the held-out bound. `gap` is in percent."""
    task, limit = Task(corpus, vocab_size, max_token_length), Options(time_limit, gap, seed, threads=threads).time_limit
    if not isinstance(held_out, Corpus | None):
        raise InputError(f"held_out must be a mintok.Corpus, not {type(held_out).__name__}")
    warnings = small_text_warnings(corpus, task.budget)
    reporter = Progress(progress)
    tell = reporter.say
    with reporter.phase("training the baselines"):
        rivals = list(_baselines(task, warnings))
    with reporter.phase("solving the plain LP"):
        rivals += _roundings(task, limit, warnings)
    if max_token_length is not None:
        warnings.append(
            f"the bound covers only vocabularies whose tokens have at most {max_token_length} bytes. BPE, WordPiece "
            "and Unigram are not held to that, so they can lie below it"
        )

    tell("Searching for the optimum.")
    in_scope = [
        [token for token in rival.learned if len(token) <= (max_token_length or len(token))] for rival in rivals
    ]
    # From the best rival's vocabulary, the search cannot end behind any of them, however short the time.
    with reporter.phase("choosing a start"):
        start = min(in_scope, key=lambda learned: Usage.of(Tokenizer(learned).segment, corpus).tokens)
    options: dict[str, Any] = {"time_limit": limit, "gap": gap, "max_token_length": max_token_length}
    options |= {"seed": seed, "threads": threads, "progress": progress}
    result = solve(corpus, vocab_size, start=start, **options)
    methods = [*rivals, _Method.with_fewest_tokens(OURS, list(result.tokenizer.vocabulary))]

    status, held_out_bound = result.status, None
    if held_out is not None and status != "interrupted":
        tell("Bounding the held-out text.")
        try:
            relaxed = solve(held_out, vocab_size, cuts=(), branch=False, **options)
        except InputError as error:
            warnings.append(f"the held-out text gets no bound: {error}")
        else:
            held_out_bound = relaxed.lower_bound
            status = relaxed.status if relaxed.status == "interrupted" else status

    def table(text: Corpus, bound: int | None) -> Table:
        scope = text.scope() | {"max_token_length": max_token_length}
        return Table(text.name, scope, bound, [_row(method, text, bound) for method in methods])

    with reporter.phase("measuring the methods"):
        unseen = None if held_out is None else table(held_out, held_out_bound)
        return Comparison(vocab_size, status, table(corpus, result.lower_bound), unseen, warnings)


def _baselines(task: Task, warnings: list[str]) -> Iterator[_Method]:
    corpus = task.corpus
    yield _Method("bytes", [], single_bytes)
    bpe = train_bpe(corpus.words, corpus.counts, task.budget)
    yield _Method("BPE", bpe.vocabulary, by_merges(bpe.merges))
    yield _Method.with_fewest_tokens("BPE, fewest tokens", bpe.vocabulary)
    if problem := trainers.library_problem():
        warnings.append(f"WordPiece and Unigram are left out: {problem}")
    else:
        if (divisor := trainers.count_divisor(corpus)) > 1:
            warnings.append(f"WordPiece and Unigram were trained on the counts divided by {divisor:,}, and at least 1")
        yield _Method("WordPiece", *trainers.train_wordpiece(corpus, task.budget))
        yield _Method("Unigram", *trainers.train_unigram(corpus, task.budget))
    yield _Method.with_fewest_tokens("greedy", greedy_vocabulary(corpus, task.budget, task.max_token_length))


def _roundings(task: Task, limit: float | None, warnings: list[str]) -> list[_Method]:
    started = time.monotonic()
    rounded = round_relaxation(
        task.corpus, task.vocab_size, LP_ROUNDINGS, time_limit=limit, max_token_length=task.max_token_length
    )
    if limit is not None and time.monotonic() - started >= limit:
        warnings.append("the plain LP used up its time limit, so its rows may not be roundings of the LP's optimum")
    return [_Method.with_fewest_tokens(f"LP, {name} rounding", learned) for name, learned in rounded.items()]


def _row(method: _Method, corpus: Corpus, lower_bound: int | None) -> Row:
    usage = Usage.of(method.encode_word, corpus)
    size = 256 + len(corpus.special_tokens) + len(method.learned)
    ordinary_tokens = usage.tokens - corpus.special_count
    return Row(
        method=method.name,
        vocab_size=size,
        tokens=usage.tokens,
        gap_percent=None if lower_bound is None else gap_percent(usage.tokens, lower_bound),
        bytes_per_token=corpus.total_bytes / ordinary_tokens,
        tokens_per_word=ordinary_tokens / sum(corpus.counts),
        renyi_efficiency=usage.renyi_efficiency(size),
        vocabulary_used=len(usage.counts) / size,
        unused_tokens_hex=sorted(token.hex() for token in method.learned if token not in usage.counts),
    )
