"""From a cell's folder to its row: checking the proof, and measuring BPE and the held-out text."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from mintok.baselines.bpe import BpeCurve
from mintok.baselines.practices import nearest, task_practices
from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file, read_json_object, write_atomically
from mintok.run.folder import GAP_NAME, RESULT_NAME
from mintok.run.held_out import count_tokens
from mintok.run.result import Result
from mintok.search.record import gap_percent
from mintok.study.measured.gap_record import read_record, write_record
from mintok.study.sweep.cells import Cell
from mintok.study.sweep.job import MACHINE_NAME
from mintok.study.sweep.table import Row
from mintok.tokenizer.encoders import Encoder
from mintok_check import Rejected, check_run
from mintok_check.limits import NO_LIMITS

FORMAT_VERSION = 1
MEASURES_NAME = "measures.json"
_MACHINE_COLUMNS = ("versions", "system", "processor", "cores", "memory_gib")


class RowMaker:
    def __init__(self) -> None:
        self._curves: dict[tuple[str, str, bool], BpeCurve] = {}

    def row(self, cell: Cell, folder: Path) -> Row:
        """Raises InputError where the folder is damaged, or the checker rejects a claim of optimality."""
        corpus, result = cell.task.corpus, Result.load(folder)
        machine = read_json_object(folder / MACHINE_NAME) if (folder / MACHINE_NAME).exists() else {}
        try:
            ordinary_tokens = result.plain_tokens - corpus.special_count
            return cell.row(
                result.status,
                tokens=result.tokens,
                lower_bound=result.lower_bound,
                gap_percent=_percent(result.tokens, result.lower_bound),
                bpe_tokens=result.bpe_tokens,
                bpe_gap_percent=_percent(result.bpe_tokens, result.tokens),
                bpe_gap_percent_at_most=_percent(result.bpe_tokens, result.lower_bound),
                bytes=corpus.total_bytes,
                characters=corpus.characters,
                special_count=corpus.special_count,
                bytes_per_token=round(corpus.total_bytes / ordinary_tokens, 4),
                characters_per_token=round(corpus.characters / ordinary_tokens, 4),
                seconds=result.seconds,
                **self._kept_measures(cell, folder, result),
                warnings=show_text(". ".join(_warnings(cell, folder, result))).replace("`", ""),
                **{column: machine[column] for column in _MACHINE_COLUMNS if column in machine},
            )
        except (KeyError, TypeError, ZeroDivisionError) as error:
            raise InputError(f"{folder} is damaged ({error!r}); delete it to solve the cell afresh") from error

    def _kept_measures(self, cell: Cell, folder: Path, result: Result) -> dict[str, Any]:
        """Checking and measuring take seconds, so they are kept for as long as what they rest on stays the same."""
        basis: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "result_sha256": hashlib.sha256(read_file(folder / RESULT_NAME)).hexdigest(),
            "certificate_sha256": hashlib.sha256(result.certificate).hexdigest(),
            "held_out": cell.held_out.scope() if cell.held_out else None,
        }
        if cell.measured:
            basis["tokenizer_sha256"] = cell.measured.imported.sha256
        with contextlib.suppress(InputError, KeyError):
            kept = read_json_object(folder / MEASURES_NAME)
            if all(kept[key] == value for key, value in basis.items()):
                return dict(kept["measures"])
        is_optimal = result.status == "optimal"
        if is_optimal:
            _verify(cell, folder)
        measures = {
            "verified": is_optimal,
            **self._extra_slots(cell, result),
            **self._on_held_out(cell, result),
            **_measure_tokenizer(cell, folder, result),
        }
        write_atomically(folder / MEASURES_NAME, json.dumps(basis | {"measures": measures}, indent=1) + "\n")
        return measures

    def _plain_bpe(self, cell: Cell) -> BpeCurve | None:
        """None where the cell's rival is another practice. The cells of a text share the training."""
        task = cell.task
        if cell.job.request.base or task.constraints.is_constrained or not task.goal.is_plain:
            return None
        key = (cell.text_name, cell.splitter, cell.measured is None)
        if key not in self._curves:
            self._curves[key] = BpeCurve(task.corpus.words, task.corpus.counts)
        return self._curves[key]

    def _extra_slots(self, cell: Cell, result: Result) -> dict[str, Any]:
        if (curve := self._plain_bpe(cell)) is None:
            return {}
        counts = {"bpe_extra_slots": result.tokens, "bpe_extra_slots_at_most": result.lower_bound}
        return {
            column: max(curve.slots_to_reach(count - cell.task.corpus.special_count) - cell.task.budget, 0)
            for column, count in counts.items()
        }

    def _on_held_out(self, cell: Cell, result: Result) -> dict[str, Any]:
        """Measured here and not by the run, so that another held-out text needs no solving."""
        if cell.held_out is None:
            return {}
        if curve := self._plain_bpe(cell):
            by_bpe: Encoder = curve.encoder(cell.task.budget)
        else:
            by_bpe = nearest(task_practices(cell.task, cell.job.request.base)).encoder
        ours, bpe = (count_tokens(each, cell.held_out) for each in (result.tokenizer.encoder, by_bpe))
        return {"held_out_tokens": ours, "held_out_bpe_tokens": bpe, "held_out_bpe_gap_percent": _percent(bpe, ours)}


def _warnings(cell: Cell, folder: Path, result: Result) -> tuple[str, ...]:
    """A measured tokenizer's record has those of its run that apply, and its own."""
    return read_record(folder)[0].warnings if cell.measured and (folder / GAP_NAME).exists() else result.warnings


def _measure_tokenizer(cell: Cell, folder: Path, result: Result) -> dict[str, Any]:
    """Also writes gap.json, for the cell's own report."""
    if cell.measured is None:
        return {}
    gap = cell.measured.gap(result, by_source=cell.options.get("by_source", False))
    write_record(folder, gap, cell.measured.word_losses(result))
    return {
        "learned_slots": gap.learned_slots,
        "tokenizer_tokens": gap.tokens,
        "tokenizer_fewest_tokens": gap.fewest_tokens,
        "tokenizer_gap_percent": _percent(gap.tokens, gap.lower_bound),
    }


def _verify(cell: Cell, folder: Path) -> None:
    """The solver checked its proof where it ran. This checks the files that came back, against the text itself."""
    try:
        check_run(folder, cell.text.inputs, limits=NO_LIMITS, threads=1)  # other cells have the cores
    except (Rejected, OSError, ValueError) as reason:
        raise InputError(f"its certificate did not verify ({reason}); delete {folder} to solve it afresh") from reason


def _percent(tokens: int | None, reference: int) -> float | None:
    return None if tokens is None else round(gap_percent(tokens, reference), 4)
