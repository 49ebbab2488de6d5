"""results.csv: a sweep's table, one row to a cell. docs/sweeps.md explains each column."""

import csv
import dataclasses
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from mintok.display import show_text, without_folders
from mintok.errors import InputError
from mintok.files import read_file
from mintok.tables import csv_text, unguarded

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
# The columns that each version has: those of `Row` that come before this one.
_FIRST_LACKING = {"1": "tokenizer", "2": "warnings", "3": "format_version"}


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True, kw_only=True)
class Row:
    """A cell with no result has no figures: they are 0 or None here, and empty in the file."""

    cell: str
    text: str
    language: str = ""
    pretokenizer: str = ""
    vocab_size: int
    options: str = ""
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


_COLUMNS = [*(field.name for field in dataclasses.fields(Row)), "format_version"]
_FIGURES = {field.name for field in dataclasses.fields(Row) if field.type in (int, float) and field.default == 0}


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

    return csv_text(_COLUMNS, map(fields_of, rows))


def read_results(path: Path) -> list[Row]:
    content, rows, parse = read_file(path), [], TypeAdapter(Row).validate_python
    try:
        for record in csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), restval=""):
            if (version := record["format_version"]) not in _FIRST_LACKING:
                raise InputError(f"{path} has format_version {version!r}, and this mintok reads up to {FORMAT_VERSION}")
            columns = _COLUMNS[: _COLUMNS.index(_FIRST_LACKING[version])]
            row = parse({column: unguarded(record[column]) for column in columns if record[column]})
            counts = [count - row.special_count for count in (row.tokens, row.bpe_tokens) if count is not None]
            if row.has_result and not row.is_weighted and min(row.vocab_size, row.lower_bound, *counts) < 1:
                raise ValueError(f"the row of {row.cell!r} lacks its counts")
            rows.append(row.fit_to_share())
    except InputError:
        raise
    except (KeyError, ValueError, csv.Error) as error:
        reason = f"it has no column {error}" if isinstance(error, KeyError) else error
        if isinstance(error, ValidationError):
            reason = "{loc[0]}: {msg}".format_map(error.errors()[0])
        raise InputError(f"{path} is damaged ({reason}); running the sweep again rewrites it") from error
    return rows
