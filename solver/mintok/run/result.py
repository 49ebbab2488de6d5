"""What a run found, and its files."""

import csv
import io
import json
import os
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from mintok.errors import InputError, warn
from mintok.files import read_file, read_json_object, write_atomically
from mintok.formats.saved import Tokenizer, tokenizer_contents
from mintok.run.folder import (
    CERTIFICATE_NAME,
    CHECKPOINT_NAME,
    RESULT_NAME,
    ROUNDS_NAME,
    hold_folder,
    put_new_run,
    put_resumed_run,
    stored_result,
)
from mintok.search.record import Round, gap_percent

# Version 2 is the same, but never has an encoder that merges, and version 1 never has a lineage either.
FORMAT_VERSION = 3
FEWEST_TOKENS, MERGE_LISTS = "fewest-tokens", "merge-lists"
# The fields that have files of their own. result.json holds the others, and leaves out those that are empty by default.
_APART = ("tokenizer", "rounds", "certificate", "_checkpoint")
_NO_CHECKPOINT = "this result's checkpoint is gone or was replaced, so the saved run verifies but cannot be resumed"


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
    """What a run found and proved. Token counts include the special tokens.

    Under `weights` or `fair`, `tokens`, `lower_bound` and `bpe_tokens` are values of that objective.

    Attributes:
        status: How the search ended, such as "optimal", "gap_reached", "time_limit" or "annealed".
        vocab_size: The size that was asked for.
        tokens: The text's count under the best vocabulary found.
        lower_bound: No vocabulary in scope does better under the run's encoder.
        bpe_tokens: The count of the nearest BPE practice under the same constraints, if there is one.
        tokenizer: The vocabulary as an encoder.
        scope: All that the claim depends on: the text's hash, its splitting, the constraints and the weights.
        seconds: The wall time, with that of the runs which this one resumes.
        lp_value: The root's bound before it is rounded up, if an LP was solved.
        rounding_tokens: The count of the root's last rounding, before local search.
        unverified_bound: A higher bound that leans on cuts which the checker does not know, or None.
        checked: Whether the checker has accepted the certificate.
        text: The text's name and measures.
        options: How the search ran.
        rounds: The rows of rounds.csv.
        certificate: The content of certificate.json.gz.
        bpe_practice: What `bpe_tokens` counts, such as "BPE", "continued BPE" or "parity-aware BPE".
        sources: If the sources were counted apart, each one's name, measures, `weight` and plain `tokens`.
        held_out: If there was held-out text, its name, measures, `tokens`, `bpe_tokens` and `bpe_fewest_tokens`.
        base: If a tokenizer was extended or pruned, what became of it.
        warnings: What to know before trusting the vocabulary on other text.
        gap_cause: If the run was stopped with a wide gap, its `kind` of cause, that `cause` in words, and a `remedy`.
        spare_slots: How many slots the search had no use for, and gave to tokens that are likely to serve other text.
        bound_kind: "fewest-tokens" if `lower_bound` holds under any encoder, or "merge-lists" if only under the run's.
        fewest: Under an encoder that merges, the `tokens` and `lower_bound` reached on the way for the fewest tokens.
    """

    status: str
    vocab_size: int
    tokens: int
    lower_bound: int
    bpe_tokens: int | None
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
    bpe_practice: str = field(default="BPE", repr=False)
    sources: list[dict[str, Any]] | None = field(default=None, repr=False)
    held_out: dict[str, Any] | None = field(default=None, repr=False)
    base: dict[str, Any] | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
    gap_cause: dict[str, str] | None = field(default=None, repr=False)
    spare_slots: int = field(default=0, repr=False)
    bound_kind: str = field(default=FEWEST_TOKENS, repr=False)
    fewest: dict[str, int] | None = field(default=None, repr=False)
    _checkpoint: bytes | CheckpointFile | None = field(default=None, repr=False, compare=False)

    @property
    def vocabulary(self) -> tuple[bytes, ...]:
        """The learned tokens: sorted, or in rank order if the encoder merges."""
        return self.tokenizer.vocabulary

    @property
    def encoder(self) -> str:
        """Its name: "fewest", "bpe" or "plain-bpe". The counts are under that encoder."""
        return self.tokenizer.encoder.name

    @property
    def gap_percent(self) -> float:
        """100 × (tokens − lower_bound) / lower_bound."""
        return gap_percent(self.tokens, self.lower_bound)

    @property
    def plain_tokens(self) -> int:
        """The whole text's count, whatever the objective."""
        return sum(source["tokens"] for source in self.sources) if self.sources else self.tokens

    @property
    def unused_slots(self) -> int:
        """How much of `vocab_size` is empty, since the scope has too few tokens to fill it."""
        return self.vocab_size - self.tokenizer.vocab_size

    def as_json(self) -> dict[str, Any]:
        """The content of result.json."""
        figures = {each.name: getattr(self, each.name) for each in _figure_fields()} | {"warnings": [*self.warnings]}
        empty = {each.name for each in _figure_fields() if each.default is not MISSING and not figures[each.name]}
        lineage, unmerged = self.tokenizer.lineage, sorted(token.hex() for token in self.tokenizer.unmerged)
        return {
            "format_version": FORMAT_VERSION,
            **{name: value for name, value in figures.items() if name not in empty},
            "encoder": self.encoder,
            "gap_percent": self.gap_percent,
            "unused_slots": self.unused_slots,
            "rounds": len(self.rounds),
            "nodes": self.rounds[-1].nodes if self.rounds else 1,
            "vocabulary_hex": [token.hex() for token in self.vocabulary],
            **({"unmerged_hex": unmerged} if unmerged else {}),
            **({"lineage": lineage.as_json()} if lineage else {}),
        }

    def save(self, directory: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Write the run's folder, and return any warnings. A run or a tokenizer that is there stays, unless `force`.

        A result from a folder leaves its checkpoint there, and this copies it. If a later run has replaced that
        checkpoint, the rest is written, and a warning says so.
        """
        folder, template, kept = Path(directory), self.tokenizer.chat_template, self._checkpoint
        with hold_folder(folder, False, force, template):
            contents, warnings = _contents(self)
            if isinstance(kept, bytes) or (kept and kept.is_unchanged()):
                contents = {CHECKPOINT_NAME: kept if isinstance(kept, bytes) else kept.path} | contents
            else:
                warnings.append(_NO_CHECKPOINT)
            put_new_run(folder, contents, template, force, keeps_checkpoint=False)
        warn(warnings)
        return warnings

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> "Result":
        """Open a run's folder. The figures are those on file: `mintok_check.check_run` checks them afresh."""
        folder = Path(directory)
        if not os.path.exists(folder / RESULT_NAME):
            is_unfinished = os.path.exists(folder / CHECKPOINT_NAME)
            advice = ": its run is unfinished, and `resume=True` carries it on" if is_unfinished else ""
            raise InputError(f"there is no {RESULT_NAME} in {folder}{advice}")
        return cls(
            **_read_figures(folder / RESULT_NAME),
            tokenizer=Tokenizer.load(folder / RESULT_NAME),
            rounds=_read_rounds(folder / ROUNDS_NAME),
            certificate=read_file(folder / CERTIFICATE_NAME),
            _checkpoint=CheckpointFile.at(folder / CHECKPOINT_NAME),
        )


def write_outputs(result: Result, folder: Path, carries_on: bool, force: bool) -> list[str]:
    """Write all but the checkpoint into a folder that the caller holds, and return any warnings.

    If the result `carries_on` the run that is there, what was set in `transformers` stays.
    """
    contents, warnings = _contents(result, folder if carries_on else None)
    if carries_on:
        stored, figures = stored_result(folder), result.as_json()
        is_same = all(stored.get(key) == figures.get(key) for key in ("lower_bound", "vocabulary_hex", "held_out"))
        put_resumed_run(folder, contents, is_same)
    else:
        put_new_run(folder, contents, result.tokenizer.chat_template, force, keeps_checkpoint=True)
    return warnings


def write_figures(result: Result, folder: Path) -> None:
    write_atomically(folder / RESULT_NAME, _figures(result))


def _figures(result: Result) -> bytes:
    return json.dumps(result.as_json(), indent=1).encode() + b"\n"


def _contents(result: Result, over: Path | None = None) -> tuple[dict[str, bytes | Path], list[str]]:
    """result.json comes last, since it marks a run as finished."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([Round._fields, *result.rounds])
    tokenizer, warnings = tokenizer_contents(result.tokenizer, over)
    claims = {ROUNDS_NAME: table.getvalue().encode(), CERTIFICATE_NAME: result.certificate}
    return {**tokenizer, **claims, RESULT_NAME: _figures(result)}, warnings


def _figure_fields() -> list[Field[Any]]:
    return [each for each in fields(Result) if each.name not in _APART]


def _read_figures(path: Path) -> dict[str, Any]:
    import pydantic

    record = read_json_object(path)
    if (version := record.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} has format_version {version!r}, and this mintok reads 1 to {FORMAT_VERSION}")
    kinds: dict[str, Any] = {
        each.name: (each.type, ... if each.default is MISSING else each.default) for each in _figure_fields()
    }
    try:
        return dict(pydantic.create_model("Figures", **kinds).model_validate_json(json.dumps(record), strict=True))
    except pydantic.ValidationError as error:
        raise InputError(
            f"{path} is damaged: its {error.errors()[0]['loc'][0]} is missing or of the wrong type"
        ) from None


def _read_rounds(path: Path) -> tuple[Round, ...]:
    kinds, content = get_type_hints(Round), read_file(path)
    try:
        rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
        return tuple(Round(**{name: kinds[name](value) for name, value in row.items()}) for row in rows)
    except (ValueError, TypeError, KeyError, csv.Error) as error:
        raise InputError(f"{path} is damaged: {error}") from error
