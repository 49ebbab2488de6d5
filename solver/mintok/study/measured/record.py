"""A tokenizer's gap, and gap.json, in which a run's folder keeps it."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_json_object, write_atomically
from mintok.run.folder import GAP_NAME
from mintok.study.usage import gap_percent

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Gap:
    """`tokens` is by the tokenizer's own library, and `fewest_tokens` by its vocabulary under the fewest-tokens rule.

    `best_tokens`, `lower_bound` and `status` are the solver's, with as many learned slots, on the same words.
    docs/comparing.md explains each field.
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

    @property
    def gap_percent(self) -> float:
        return gap_percent(self.tokens, self.lower_bound)

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"gap_percent": self.gap_percent}

    def describe_losses(self) -> str:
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
    record = read_json_object(path)
    if (version := record.get("format_version")) != FORMAT_VERSION:
        raise InputError(show_text(f"{path} has format_version {version!r}, and this mintok reads {FORMAT_VERSION}"))
    try:
        fields = {field.name: record[field.name] for field in dataclasses.fields(Gap)}
        losses = [WordLoss(int(count), _tokens(own), _tokens(fewest)) for count, own, fewest in record["words"]]
        return dataclasses.replace(Gap(**fields), warnings=tuple(record["warnings"])), losses
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(show_text(f"{path} is damaged: {error!r}")) from error


def _hex(tokens: Sequence[bytes]) -> str:
    return " ".join(token.hex() for token in tokens)


def _tokens(written: str) -> tuple[bytes, ...]:
    return tuple(map(bytes.fromhex, written.split(" ")))
