"""results.csv: a sweep's table, one row to a cell. docs/sweeps.md explains each column."""

import csv
import dataclasses
import io
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mintok.display import show_text, without_folders
from mintok.errors import InputError
from mintok.files import read_file
from mintok.study.spreadsheet import csv_text, unguarded

FORMAT_VERSION = 3
RESULTS_NAME = "results.csv"
PENDING, FAILED, NO_CLAIM = "pending", "failed", "no_claim"
RUNNING = "running"  # only in a report: the file has such a cell as pending
_STATUS_WORDS = {
    "gap_reached": "within the gap",
    "time_limit": "out of time",
    "unchecked": "not checked",
    "unverified": "not verified",
    NO_CLAIM: "without a claim",
}
# The columns that each earlier version lacks.
_LACKING = {
    "1": (
        "tokenizer",
        "learned_slots",
        "tokenizer_tokens",
        "tokenizer_fewest_tokens",
        "tokenizer_gap_percent",
        "warnings",
    ),
    "2": ("warnings",),
}


@dataclass(frozen=True, kw_only=True)
class Row:
    """A cell with no result has no figures: they are 0 or None here, and empty in the file."""

    cell: str
    text: str
    language: str
    pretokenizer: str
    vocab_size: int
    options: str
    status: str
    verified: bool = False
    tokens: int = 0
    lower_bound: int = 0
    gap_percent: float = 0.0
    bpe_tokens: int | None = None
    bpe_gap_percent: float | None = None
    bpe_gap_percent_at_most: float | None = None
    bpe_extra_slots: int | None = None
    bpe_extra_slots_at_most: int | None = None
    bytes: int = 0
    characters: int = 0
    special_count: int = 0
    bytes_per_token: float = 0.0
    characters_per_token: float = 0.0
    seconds: float = 0.0
    held_out: str = ""
    held_out_tokens: int | None = None
    held_out_bpe_tokens: int | None = None
    held_out_bpe_gap_percent: float | None = None
    time_limit: float | None = None
    gap_limit: float | None = None
    input_sha256: str = ""
    versions: str = ""
    system: str = ""
    processor: str = ""
    cores: int | None = None
    memory_gib: float | None = None
    error: str = ""
    tokenizer: str = ""
    learned_slots: int | None = None
    tokenizer_tokens: int | None = None
    tokenizer_fewest_tokens: int | None = None
    tokenizer_gap_percent: float | None = None
    warnings: str = ""

    @property
    def has_result(self) -> bool:
        return self.status not in (PENDING, RUNNING, FAILED, NO_CLAIM)

    @property
    def is_proved(self) -> bool:
        return self.status == "optimal"

    @property
    def is_weighted(self) -> bool:
        """Then `tokens`, `lower_bound` and `bpe_tokens` are values of the objective, and not the text's length."""
        return self.sets("weights", "fair")

    def fit_to_share(self) -> "Row":
        """A message may name a folder of the user's machine."""
        return dataclasses.replace(self, error=without_folders(self.error), warnings=without_folders(self.warnings))

    def sets(self, *keys: str) -> bool:
        """Whether any of these options is not at its default."""
        return any(setting.partition("=")[0] in keys for setting in self.options.split())


_FIELDS = dataclasses.fields(Row)
_FIGURES = {field.name for field in _FIELDS if field.type in (int, float) and field.default == 0}


def status_in_words(status: str) -> str:
    return _STATUS_WORDS.get(status, show_text(status))


def tally(statuses: Iterable[str]) -> str:
    """Such as "6 optimal, 2 out of time"."""
    counts = Counter(statuses).most_common()
    return ", ".join(f"{count} {status_in_words(status)}" for status, count in counts) or "none"


def results_csv(rows: Iterable[Row]) -> str:
    def fields_of(row: Row) -> list[object]:
        row = row.fit_to_share()
        values = (value if row.has_result or name not in _FIGURES else None for name, value in vars(row).items())
        return [*values, FORMAT_VERSION]

    return csv_text([*(field.name for field in _FIELDS), "format_version"], map(fields_of, rows))


def read_results(path: Path) -> list[Row]:
    content = read_file(path)
    try:
        records = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), restval=""))
        unknown = {record["format_version"] for record in records} - {*_LACKING, str(FORMAT_VERSION)}
        if not unknown:
            return [_row(record).fit_to_share() for record in records]
    except (KeyError, ValueError, csv.Error) as error:
        reason = f"it has no column {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged ({reason}); running the sweep again rewrites it") from error
    raise InputError(f"{path} has format_version {max(unknown)!r}, and this mintok reads up to {FORMAT_VERSION}")


def _row(record: dict[str, str]) -> Row:
    values: dict[str, Any] = {}
    record = dict.fromkeys(_LACKING.get(record["format_version"], ()), "") | record
    for field in _FIELDS:
        written = record[field.name]
        if field.type is str:
            values[field.name] = unguarded(written)
        elif field.type is bool:
            values[field.name] = written.lower() == "true"
        elif written or field.default is dataclasses.MISSING:
            values[field.name] = int(written) if field.type in (int, int | None) else float(written)
            if not math.isfinite(values[field.name]):
                raise ValueError(f"{field.name} is {written}")
    row = Row(**values)
    counts = [count - row.special_count for count in (row.tokens, row.bpe_tokens) if count is not None]
    if row.has_result and not row.is_weighted and min(row.vocab_size, row.lower_bound, *counts) < 1:
        raise ValueError(f"the row of {row.cell!r} lacks its counts")
    return row
