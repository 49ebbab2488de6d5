"""A tokenizer's gap: its figures, its words, and gap.json, in which a run's folder keeps it."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mintok.display import show_text
from mintok.files import read_json_object, reading_record, write_atomically
from mintok.run.folder import GAP_NAME
from mintok.run.summary import describe_request
from mintok.search.record import gap_percent
from mintok.tables import Column, Table, table_of

FORMAT_VERSION = 1
_OPTIONAL = ("held_out", "best_list")
_OVER_BEST = Column("over_best", "over best", "{:+.1%}".format)
_COUNTS = {
    "tokens": "its own encoder",
    "fewest_tokens": "its vocabulary, fewest tokens",
    "best_tokens": "best vocabulary found",
}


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
        best_list: If it is a list of merges over bytes: its `encoder`, the `tokens` under the best such list that was
            found, and a `lower_bound` on them all.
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
    best_list: dict[str, Any] | None = dataclasses.field(default=None, repr=False)

    @property
    def gap_percent(self) -> float:
        """100 × (tokens − lower_bound) / lower_bound."""
        return gap_percent(self.tokens, self.lower_bound)

    def as_json(self) -> dict[str, Any]:
        """What `mintok gap --json` prints."""
        figures = {key: value for key, value in dataclasses.asdict(self).items() if key not in _OPTIONAL or value}
        return figures | {"gap_percent": self.gap_percent}

    def describe_losses(self) -> str:
        """What its encoder and its vocabulary lose, and how far it is from the best list, in words."""
        least, most = self.fewest_tokens - self.best_tokens, self.fewest_tokens - self.lower_bound
        if least < 0:
            vocabulary = "beats the best one in scope"
        else:
            vocabulary = f"loses {least:,}" if least == most else f"loses between {least:,} and {most:,}"
        losses = f"Its encoder loses {self.tokens - self.fewest_tokens:,} tokens, and its vocabulary {vocabulary}."
        if not self.best_list:
            return losses
        found, most = (max(self.tokens - self.best_list[key], 0) for key in ("tokens", "lower_bound"))
        return (
            f"{losses} Under its own encoder, {self.best_list['encoder']}, the best list of merges that was found "
            f"saves {found:,}, and it is proved that no list in scope saves more than {most:,}."
        )


def facts(gap: Gap) -> dict[str, str]:
    """What was measured, by label."""
    slots = f"{gap.learned_slots:,} learned slots, those that are neither single bytes nor special."
    lines = {
        "tokenizer": "{name}: {kind} of size {size:,}, counted by {library}".format(
            size=gap.vocab_size, **gap.tokenizer
        ),
        "the claim covers": gap.covers,
        "it compares": " ".join([slots, *describe_request(gap.scope)]),
    }
    return {label: show_text(line) for label, line in lines.items() if line}


def tables(gap: Gap) -> Iterator[Table]:
    """For the terminal."""
    labels = _COUNTS | {"best_tokens": f"best vocabulary found ({gap.status})"}
    counts = [(label, vars(gap)[key]) for key, label in labels.items()]
    if listed := gap.best_list:
        counts[1:1] = [("best list of merges found", listed["tokens"]), ("bound on every list", listed["lower_bound"])]
    rows = [(label, count, gap_percent(count, gap.lower_bound)) for label, count in counts]
    keys = ("count by", "tokens", "gap_percent")
    yield Table("gap", "", gap.describe_losses(), keys, [*rows, ("lower bound", gap.lower_bound, None)])
    if gap.sources:
        yield source_table(list(map(_with_ratios, gap.sources)), _OVER_BEST, "characters_per_token")
    if held_out := gap.held_out:
        labels = _COUNTS | {"bpe_tokens": "BPE trained on the inputs"}
        counts = [(label, held_out[key]) for key, label in labels.items()]
        yield Table("held-out", f"Held out: {held_out['name']}", "", keys[:2], counts)


def _with_ratios(source: dict[str, Any]) -> dict[str, Any]:
    """A source that the tokenizer's normaliser has emptied has none."""
    tokens, best = source["tokens"], source["best_tokens"]
    over_best, rate = (tokens / best - 1, source["characters"] / tokens) if best else (None, None)
    return source | {"over_best": over_best, "characters_per_token": rate}


def source_table(sources: list[dict[str, Any]], *more_keys: str | Column) -> Table:
    counts = (Column("tokens", "its encoder"), Column("fewest_tokens", "fewest"), Column("best_tokens", "best found"))
    caption = "The best vocabulary is for all the sources together. No vocabulary gets below a source's pretokens."
    keys = (Column("name", "source"), "characters", "pretokens", *counts, *more_keys)
    return table_of("sources", "By source", caption, keys, sources)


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
    record: dict[str, Any] = dict.fromkeys(_OPTIONAL) | read_json_object(folder / GAP_NAME)
    with reading_record(folder / GAP_NAME, record, FORMAT_VERSION):
        fields = {field.name: record[field.name] for field in dataclasses.fields(Gap)}
        losses = [WordLoss(int(count), _tokens(own), _tokens(fewest)) for count, own, fewest in record["words"]]
        return dataclasses.replace(Gap(**fields), warnings=tuple(record["warnings"])), losses


def _hex(tokens: Sequence[bytes]) -> str:
    return " ".join(token.hex() for token in tokens)


def _tokens(written: str) -> tuple[bytes, ...]:
    return tuple(map(bytes.fromhex, written.split(" ")))
