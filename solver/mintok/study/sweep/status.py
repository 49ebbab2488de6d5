"""What a sweep says of its cells on the terminal."""

from collections.abc import Iterable
from pathlib import Path

from mintok.run.folder import stored_outline
from mintok.study.sweep.table import Row, status_in_words

MOST_CELLS_NAMED = 4


def describe_row(row: Row) -> str:
    parts = [f"{row.cell}: {status_in_words(row.status)}"]
    if not row.has_result:
        return parts[0]
    count = f"objective {row.tokens:,}" if row.is_weighted else f"{row.tokens:,} tokens"
    parts.append(count if row.verified else f"{count} (gap {row.gap_percent:.4f}%)")
    if row.tokenizer:
        parts.append(f"{row.tokenizer} {row.tokenizer_gap_percent:+.2f}%")
    elif row.bpe_gap_percent is not None:
        parts.append(f"BPE {row.bpe_gap_percent:+.2f}%")
    if row.held_out_tokens is not None:
        rival = "" if row.held_out_bpe_gap_percent is None else f" (BPE {row.held_out_bpe_gap_percent:+.2f}%)"
        parts.append(f"held out {row.held_out_tokens:,}{rival}")
    return ", ".join([*parts, f"{row.seconds:.1f} s"])


def describe_running(folders: Iterable[Path]) -> str:
    """Each cell, with its gap at its last checkpoint."""
    running = list(folders)
    named = [f"{folder.name}{_gap_in(folder)}" for folder in running[:MOST_CELLS_NAMED]]
    others = f" and {len(running) - len(named)} more" if len(running) > len(named) else ""
    return f"running {', '.join(named)}{others}" if running else "waiting for a cell to start"


def _gap_in(folder: Path) -> str:
    try:
        return f" (gap {stored_outline(folder)['rounds'][-1]['fields']['gap_percent']:.4f}%)"
    except (LookupError, TypeError):
        return ""  # no round yet, or none in today's format
