"""What a run found, and its files."""

import csv
import io
import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file, read_json_object, write_atomically, writing_atomically
from mintok.run.folder import (
    CERTIFICATE_NAME,
    CHECKPOINT_NAME,
    RESULT_NAME,
    ROUNDS_NAME,
    hold_folder,
    replacing_outputs,
)
from mintok.search.record import Round, gap_percent
from mintok.tokenizer.saved import TEMPLATE
from mintok.tokenizer.tokenizer import Tokenizer

FORMAT_VERSION = 1
# The fields that result.json holds as they are, with the types that JSON gives them.
_STORED: dict[str, Any] = {
    "status": str,
    "vocab_size": int,
    "tokens": int,
    "lower_bound": int,
    "bpe_tokens": int,
    "scope": dict,
    "seconds": int | float,
    "lp_value": int | float | None,
    "rounding_tokens": int | None,
    "unverified_bound": int | None,
    "checked": bool,
    "text": dict,
    "options": dict,
}


class CheckpointFile(NamedTuple):
    """A checkpoint can be hundreds of megabytes, so a result only points to it. A later run may replace the file."""

    path: Path
    stamp: tuple[int, int, int]

    @classmethod
    def at(cls, path: Path) -> "CheckpointFile | None":
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))

    def is_unchanged(self) -> bool:
        return self == self.at(self.path)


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
    _checkpoint: bytes | CheckpointFile | None = field(default=None, repr=False, compare=False)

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
            kept = self._checkpoint
            if isinstance(kept, CheckpointFile) and kept.is_unchanged() and kept.path.parent.samefile(folder):
                return write_outputs(self, folder)
            with replacing_outputs(folder, also=(CHECKPOINT_NAME,)) as stage:
                return _stage_outputs(self, stage, folder) + _stage_checkpoint(kept, stage)

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> "Result":
        """Open a run's folder. The figures are those on file: `mintok_check.check_run` checks them afresh."""
        folder = Path(directory)
        if not os.path.exists(folder / RESULT_NAME):
            is_unfinished = os.path.exists(folder / CHECKPOINT_NAME)
            advice = ": its run is unfinished, and solving with resume carries it on" if is_unfinished else ""
            raise InputError(show_text(f"there is no {RESULT_NAME} in {folder}{advice}"))
        return cls(
            **_read_figures(folder / RESULT_NAME),
            tokenizer=Tokenizer.load(folder / RESULT_NAME),
            rounds=_read_rounds(folder / ROUNDS_NAME),
            certificate=read_file(folder / CERTIFICATE_NAME),
            _checkpoint=CheckpointFile.at(folder / CHECKPOINT_NAME),
        )


def write_outputs(result: Result, folder: Path) -> list[str]:
    """Write all but the checkpoint into a folder that the caller holds, and return any warnings."""
    with replacing_outputs(folder) as stage:
        return _stage_outputs(result, stage, folder)


def write_figures(result: Result, folder: Path) -> None:
    write_atomically(folder / RESULT_NAME, json.dumps(result.as_json(), indent=1) + "\n")


def _stage_outputs(result: Result, stage: Path, folder: Path) -> list[str]:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([Round._fields, *result.rounds])
    warnings = result.tokenizer.save(stage)
    if result.tokenizer.chat_template is not None and os.path.exists(folder / TEMPLATE):
        write_atomically(stage / TEMPLATE, result.tokenizer.chat_template)  # transformers would prefer the old one
    write_atomically(stage / ROUNDS_NAME, table.getvalue())
    write_atomically(stage / CERTIFICATE_NAME, result.certificate)
    write_figures(result, stage)
    return warnings


def _stage_checkpoint(checkpoint: bytes | CheckpointFile | None, stage: Path) -> list[str]:
    if isinstance(checkpoint, bytes):
        write_atomically(stage / CHECKPOINT_NAME, checkpoint)
        return []
    if checkpoint and checkpoint.is_unchanged():
        with open(checkpoint.path, "rb") as source, writing_atomically(stage / CHECKPOINT_NAME) as copy:
            shutil.copyfileobj(source, copy)
        return []
    return ["this result's checkpoint is gone or has been replaced, so the saved run verifies but cannot be resumed"]


def _read_figures(path: Path) -> dict[str, Any]:
    record = read_json_object(path)
    if (version := record.get("format_version")) != FORMAT_VERSION:
        raise InputError(show_text(f"{path} has format_version {version!r}, and this mintok reads {FORMAT_VERSION}"))
    for name, kind in _STORED.items():
        if name not in record or not isinstance(record[name], kind):
            raise InputError(show_text(f"{path} is damaged: its {name} is missing or of the wrong type"))
    return {name: record[name] for name in _STORED}


def _read_rounds(path: Path) -> tuple[Round, ...]:
    kinds, content = get_type_hints(Round), read_file(path)
    try:
        rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
        return tuple(Round(**{name: kinds[name](value) for name, value in row.items()}) for row in rows)
    except (ValueError, TypeError, KeyError, csv.Error) as error:
        raise InputError(show_text(f"{path} is damaged: {error}")) from error
