"""A tokenizer's gap, and gap.json, in which a run's folder keeps it."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mintok.errors import InputError
from mintok.files import read_json_object, write_atomically
from mintok.run.folder import GAP_NAME
from mintok.search.record import gap_percent

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Gap:
    """A tokenizer beside the best vocabulary with as many learned slots, on the same words.

    Under `weights` or `fair`, the three counts and the bound are values of that objective.

    Attributes:
        vocab_size: The tokenizer's size, with its special tokens.
        tokens: Its own library's count of the text.
        fewest_tokens: The count if its vocabulary wrote each word in the fewest tokens.
        best_tokens: The count under the best vocabulary that the search found.
        lower_bound: No vocabulary in scope does better.
        status: How the search ended.
        scope: All that the claim depends on.
        warnings: Any caveat.
        tokenizer: Its `name`, `kind`, `library` and `sha256`.
        learned_slots: Its ids that are neither single bytes nor special tokens.
        covers: The text that the claim covers, in words.
        sources: If they were counted apart, each source's measures and its three plain counts.
        held_out: If there was held-out text, its measures, its three counts and `bpe_tokens`.
    """

    vocab_size: int
    tokens: int
    fewest_tokens: int
    best_tokens: int
    lower_bound: int
    status: str
    scope: dict[str, Any] = dataclasses.field(repr=False)
    warnings: tuple[str, ...]
    tokenizer: dict[str, str] = dataclasses.field(repr=False)
    learned_slots: int
    covers: str
    sources: list[dict[str, Any]] | None = dataclasses.field(repr=False)
    held_out: dict[str, Any] | None = dataclasses.field(default=None, repr=False)

    @property
    def gap_percent(self) -> float:
        """100 × (tokens − lower_bound) / lower_bound."""
        return gap_percent(self.tokens, self.lower_bound)

    def as_json(self) -> dict[str, Any]:
        """What `mintok gap --json` prints."""
        figures = {key: value for key, value in dataclasses.asdict(self).items() if key != "held_out" or value}
        return figures | {"gap_percent": self.gap_percent}

    def describe_losses(self) -> str:
        """A sentence on what its encoder and its vocabulary lose."""
        least, most = self.fewest_tokens - self.best_tokens, self.fewest_tokens - self.lower_bound
        if least < 0:
            vocabulary = "beats the best one in scope"
        else:
            vocabulary = f"loses {least:,}" if least == most else f"loses between {least:,} and {most:,}"
        return f"Its encoder loses {self.tokens - self.fewest_tokens:,} tokens, and its vocabulary {vocabulary}."


class WordLoss(NamedTuple):
    """A word as the tokenizer writes it, and in the fewest tokens of the same vocabulary."""

    occurrences: int
    own: Sequence[bytes]
    fewest: Sequence[bytes]


def write_record(folder: Path, gap: Gap, losses: Sequence[WordLoss]) -> None:
    words = [[loss.occurrences, _hex(loss.own), _hex(loss.fewest)] for loss in losses]
    record = {"format_version": FORMAT_VERSION, **gap.as_json(), "words": words}
    write_atomically(folder / GAP_NAME, json.dumps(record, indent=1) + "\n")


def read_record(folder: Path) -> tuple[Gap, list[WordLoss]]:
    path = folder / GAP_NAME
    record: dict[str, Any] = {"held_out": None, **read_json_object(path)}
    if (version := record.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"{path} has format_version {version!r}, and this mintok reads {FORMAT_VERSION}")
    try:
        fields = {field.name: record[field.name] for field in dataclasses.fields(Gap)}
        losses = [WordLoss(int(count), _tokens(own), _tokens(fewest)) for count, own, fewest in record["words"]]
        return dataclasses.replace(Gap(**fields), warnings=tuple(record["warnings"])), losses
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from error


def _hex(tokens: Sequence[bytes]) -> str:
    return " ".join(token.hex() for token in tokens)


def _tokens(written: str) -> tuple[bytes, ...]:
    return tuple(map(bytes.fromhex, written.split(" ")))
