"""What a run found, and its files."""

import csv
import io
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mintok.files import write_atomically
from mintok.run.folder import CHECKPOINT_NAME, RESULT_NAME, ROUNDS_NAME, hold_folder, replacing_outputs
from mintok.search.record import Round, gap_percent
from mintok.tokenizer.tokenizer import Tokenizer
from mintok_check.claim import CERTIFICATE_NAME

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Result:
    """Token counts include the special tokens. docs/running.md explains each field."""

    status: str
    vocab_size: int
    tokens: int
    lower_bound: int
    bpe_tokens: int
    tokenizer: Tokenizer = field(repr=False)
    scope: dict[str, Any] = field(repr=False)
    seconds: float
    lp_value: float | None = field(repr=False)
    rounding_tokens: int | None = field(repr=False)
    unverified_bound: int | None = field(repr=False)
    checked: bool = field(repr=False)
    text: dict[str, Any] = field(repr=False)
    options: dict[str, Any] = field(repr=False)
    rounds: tuple[Round, ...] = field(repr=False)
    certificate: bytes = field(repr=False)
    _checkpoint: bytes = field(repr=False)

    @property
    def vocabulary(self) -> tuple[bytes, ...]:
        """The learned tokens, sorted."""
        return self.tokenizer.vocabulary

    @property
    def gap_percent(self) -> float:
        return gap_percent(self.tokens, self.lower_bound)

    def as_json(self) -> dict[str, Any]:
        """The content of result.json."""
        return {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            "vocab_size": self.vocab_size,
            "tokens": self.tokens,
            "lower_bound": self.lower_bound,
            "gap_percent": self.gap_percent,
            "bpe_tokens": self.bpe_tokens,
            "lp_value": self.lp_value,
            "rounding_tokens": self.rounding_tokens,
            "unverified_bound": self.unverified_bound,
            "unused_slots": self.vocab_size - self.tokenizer.vocab_size,
            "checked": self.checked,
            "rounds": len(self.rounds),
            "nodes": self.rounds[-1].nodes if self.rounds else 1,
            "seconds": self.seconds,
            "text": self.text,
            "scope": self.scope,
            "options": self.options,
            "vocabulary_hex": [token.hex() for token in self.vocabulary],
        }

    def save(self, directory: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Write the run's folder, and return any warnings. A run that is there already stays, unless `force`."""
        folder = Path(directory)
        with hold_folder(folder, resume=False, force=force):
            warnings = write_outputs(self, folder)
            write_atomically(folder / CHECKPOINT_NAME, self._checkpoint)
        return warnings


def write_outputs(result: Result, folder: Path) -> list[str]:
    """Write all but the checkpoint into a folder that the caller holds."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([Round._fields, *result.rounds])
    with replacing_outputs(folder) as stage:
        warnings = result.tokenizer.save(stage)
        write_atomically(stage / ROUNDS_NAME, table.getvalue())
        write_atomically(stage / CERTIFICATE_NAME, result.certificate)
        write_atomically(stage / RESULT_NAME, json.dumps(result.as_json(), indent=1) + "\n")
    return warnings
