"""Why BPE needs more tokens than the optimum: what any list of merges loses, and what greedy training loses besides."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mintok.problem.scope import ENCODERS, FEWEST
from mintok.search.record import gap_percent
from mintok.tables import Column, Table

PLAIN, LOOK_UP = "plain-bpe", "bpe"
_LIST_NAMES = {PLAIN: "merge list", LOOK_UP: "merge list with look-up"}
_EXTRA = Column("extra_percent", "extra tokens", "{:+.2f}%".format)


@dataclass(frozen=True)
class Split:
    """BPE's gap on one text at one size. The encoders are "plain-bpe", "bpe" and "fewest", as far as they were run.

    Attributes:
        vocab_size: The size.
        bpe_tokens: The count of greedy BPE.
        tokens: By encoder: the count of the best vocabulary found. A better one may exist.
        lower_bounds: By encoder: no vocabulary in scope does better, which is proved.
    """

    vocab_size: int
    bpe_tokens: int
    tokens: dict[str, int]
    lower_bounds: dict[str, int]

    @staticmethod
    def of(vocab_size: int, bpe_tokens: int, runs: Mapping[str, tuple[int, int]]) -> "Split":
        """From each run's count and bound. A run also tells of the encoders that are better or worse than its own."""
        encoders = [encoder for encoder in ENCODERS if encoder in runs]
        bounds = itertools.accumulate((runs[encoder][1] for encoder in encoders), max)
        found = itertools.accumulate((runs[encoder][0] for encoder in reversed(encoders)), min)
        tokens = dict(zip(reversed(encoders), found, strict=True))
        return Split(vocab_size, bpe_tokens, tokens, dict(zip(encoders, bounds, strict=True)))

    @property
    def list_encoders(self) -> list[str]:
        return [encoder for encoder in _LIST_NAMES if encoder in self.tokens]

    @property
    def is_proved(self) -> bool:
        return self.tokens[FEWEST] == self.lower_bounds[FEWEST]

    @property
    def reference(self) -> str:
        """What the percentages refer to."""
        return "the optimum" if self.is_proved else "the best vocabulary found"

    def extra_percent(self, tokens: int) -> float:
        """How far a count lies above the best one found under "fewest"."""
        return round(gap_percent(tokens, self.tokens[FEWEST]), 4)

    def describe(self) -> str:
        """What is proved, and what is only found."""
        extra = self.extra_percent
        sentences = [f"Greedy BPE lies {extra(self.bpe_tokens):.2f}% above {self.reference}."]
        for encoder in self.list_encoders:
            name, best = _LIST_NAMES[encoder], self.tokens[FEWEST]
            found = f"the best one found lies {extra(self.tokens[encoder]):.2f}% above it"
            # Rounded down, since it is a claim.
            if (proved := 10_000 * (self.lower_bounds[encoder] - best) // best / 100) > 0:
                sentences.append(f"It is proved that every {name} lies at least {proved:.2f}% above it, and {found}.")
            else:
                sentences.append(f"Nothing proves that every {name} lies above it; {found}.")
        return "\n".join(sentences)

    def table(self) -> Table:
        rows = [(name, tokens, self.extra_percent(tokens), standing) for name, tokens, standing in self._lines()]
        keys = (Column("what", "count of"), "tokens", _EXTRA, Column("standing", "it is"))
        return Table("split", "Why BPE falls short", self.describe(), keys, rows)

    def _lines(self) -> Iterator[tuple[str, int, str]]:
        yield "greedy BPE", self.bpe_tokens, "counted"
        for encoder in self.list_encoders:
            name, tokens, bound = _LIST_NAMES[encoder], self.tokens[encoder], self.lower_bounds[encoder]
            yield f"the best {name} found", tokens, "proved best" if tokens == bound else "found"
            yield f"the bound on every {name}", bound, "proved"
        yield self.reference, self.tokens[FEWEST], "proved" if self.is_proved else "found"
        if not self.is_proved:
            yield "the bound on every vocabulary", self.lower_bounds[FEWEST], "proved"


def table_of_splits(splits: Mapping[str, Sequence[Split]]) -> Table:
    """A row for each series and size."""
    columns = {
        "bpe_tokens": "greedy BPE",
        "plain_tokens": "list found",
        "plain_lower_bound": "bound on lists",
        "look_up_tokens": "found with look-up",
        "look_up_lower_bound": "bound with look-up",
        "tokens": "fewest found",
        "lower_bound": "bound on fewest",
    }
    keys: list[str | Column] = [Column("series", "text" if len(splits) > 1 else None), "vocab_size"]
    keys += itertools.starmap(Column, columns.items())
    rows = [
        (
            series,
            split.vocab_size,
            split.bpe_tokens,
            *(each.get(encoder) for encoder in ENCODERS[::-1] for each in (split.tokens, split.lower_bounds)),
        )
        for series, some in splits.items()
        for split in some
    ]
    caption = "Each bound is proved. The best list or vocabulary lies between it and the count that was found."
    return Table("split", "Why BPE falls short", caption, keys, rows)
