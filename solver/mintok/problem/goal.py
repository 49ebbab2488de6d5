"""How the token counts of the sources make one objective: their sum, a weighted sum, or the largest."""

import math
import numbers
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from mintok.errors import InputError
from mintok.options import Kind, check_options, option
from mintok.text.corpus import MAX_TOTAL_BYTES, Corpus

Weights = str | Iterable[float | str | Fraction | Decimal]

# A float such as 1 / 3 stands for a decimal of this many significant digits. All sixteen would overflow the counts.
FLOAT_DIGITS = 6
_DECIMAL = re.compile(r"\+?([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})([eE][+-]?[0-9]{1,2})?")


@dataclass(frozen=True)
class Goal:
    """Minimise the sum over the sources of weight * tokens or, if `fair`, the largest such product.

    `by_source` says that the sources are counted apart. With no `weights`, each has the weight 1. Weights may be
    given as any numbers, or as text such as "1,2.5".
    """

    by_source: bool = option(False, Kind.SWITCH, "also count each source apart")
    weights: tuple[int, ...] | None = option(
        None, Kind.NUMBERS, "one for each source; minimise the sum of weight x tokens", "W,W,..."
    )
    fair: bool = option(False, Kind.SWITCH, "minimise the largest weight x tokens of any source")

    def __post_init__(self) -> None:
        check_options(self)
        if self.weights is not None:
            object.__setattr__(self, "weights", _whole_weights(self.weights))
        object.__setattr__(self, "by_source", bool(self.by_source) or not self.is_plain)

    @property
    def is_plain(self) -> bool:
        """Whether the objective is the text's token count."""
        return self.weights is None and not self.fair

    def require_sources(self, sources: int) -> None:
        """A command asks this before it reads its inputs."""
        if self.weights is not None and len(self.weights) != sources:
            raise InputError(
                f"`weights` must have one number for each source, and has {len(self.weights)} for {sources}. "
                "Each input, file or folder, is one source"
            )

    def prepare(self, corpus: Corpus) -> Corpus:
        """The corpus, with its sources if they are needed. Raises if the weights do not suit it."""
        if not self.by_source:
            return corpus
        corpus = corpus.by_source()
        self.require_sources(len(corpus.sources))
        sizes = [source.total_bytes + source.special_count for source in corpus.sources]
        if (size := sum(map(operator.mul, self.weights_of(corpus), sizes))) > MAX_TOTAL_BYTES:
            raise InputError(
                f"`weights` are too large or too finely graded: as whole numbers they reach "
                f"{max(self.weights_of(corpus)):,}, which makes {size:,} bytes of text, and the limit is 2^48. "
                "Give them fewer digits"
            )
        return corpus

    def weights_of(self, corpus: Corpus) -> tuple[int, ...]:
        """Of a prepared corpus, as are the arguments below."""
        return self.weights or (1,) * len(corpus.sources)

    def value(self, source_tokens: Sequence[int]) -> int:
        """The objective, given each source's plain count."""
        costs = map(operator.mul, self.weights or (1,) * len(source_tokens), map(int, source_tokens))
        return int(max(costs) if self.fair else sum(costs))

    def constant(self, corpus: Corpus) -> int:
        """What the special tokens add to the objective. Under `fair` they stay in each source's count."""
        if self.is_plain:
            return corpus.special_count
        return 0 if self.fair else self.value([source.special_count for source in corpus.sources])

    def as_json(self, corpus: Corpus) -> dict[str, Any]:
        """Its part of a claim's scope."""
        return (
            {} if self.is_plain else {"weights": list(self.weights_of(corpus))} | ({"fair": True} if self.fair else {})
        )


def _whole_weights(weights: Weights) -> tuple[int, ...]:
    """Whole numbers stay as they are. Otherwise all become the least whole numbers in the same ratios."""
    if isinstance(weights, Mapping | set | frozenset | bytes) or not isinstance(weights, Iterable):
        raise InputError(
            f"`weights` must be a list of numbers in the order of the sources, not {type(weights).__name__}"
        )
    exact = list(map(_fraction, weights.split(",") if isinstance(weights, str) else weights))
    if not any(exact):
        raise InputError("`weights` must hold a number above 0")
    denominator = math.lcm(*(weight.denominator for weight in exact))
    whole = [int(weight * denominator) for weight in exact]
    common = 1 if denominator == 1 else math.gcd(*whole)
    return tuple(weight // common for weight in whole)


def _fraction(weight: Any) -> Fraction:
    if isinstance(weight, str | Decimal):
        if _DECIMAL.fullmatch(text := str(weight).strip()):
            return Fraction(text)
    elif isinstance(weight, numbers.Real) and not isinstance(weight, bool) and 0 <= weight < math.inf:  # type: ignore[operator]
        if isinstance(weight, numbers.Rational):
            return Fraction(int(weight.numerator), int(weight.denominator))
        return Fraction(float(weight)) if float(weight).is_integer() else Fraction(f"{float(weight):.{FLOAT_DIGITS}g}")
    raise InputError(f"each of `weights` must be a number of at least 0, such as 2 or 0.5, not {weight!r}")
