"""How `min_count="auto"` fares on text that it has not seen, beside no minimum count and BPE.

python -m experiments.min_count BOOKS_FOLDER
"""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mintok
from experiments.study import Row, add_limits, study_parser, write_table

# The book to train on, and the one to hold out. Where they are the same, each is one half of it.
PAIRS = (
    *((book, book) for book in ("emma", "ru_fathers_and_sons", "fa_hafez", "zh_rulin_waishi")),
    ("treasure_island", "two_cities"),
    ("pride_and_prejudice_gutenberg", "emma"),
    ("war_and_peace", "emma"),
    ("emma", "treasure_island"),
)


def measure(training_text: str, held_out_text: str, vocab_size: int, **limits: Any) -> Row:
    """The percentages are held-out tokens over those of BPE: with its own encoder, or with the fewest-tokens one."""
    training, held_out = mintok.Corpus.from_text(training_text), mintok.Corpus.from_text(held_out_text)
    options: dict[str, Any] = {"held_out": held_out, **limits}
    plain = mintok.solve(training, vocab_size, **options)
    auto = mintok.solve(training, vocab_size, min_count="auto", **options)
    assert plain.held_out and auto.held_out
    bpe, bpe_fewest = auto.held_out["bpe_tokens"], auto.held_out["bpe_fewest_tokens"]
    return {
        "vocab_size": vocab_size,
        "bpe_tokens": bpe,
        "bpe_fewest_tokens": bpe_fewest,
        "plain_tokens": plain.held_out["tokens"],
        "plain_percent": f"{100 * (plain.held_out['tokens'] / bpe - 1):+.2f}",
        "plain_warns": bool(plain.warnings),
        "min_count": auto.scope["min_count"],
        "ids": len(auto.tokenizer),
        "spare_slots": auto.spare_slots,
        "auto_tokens": auto.held_out["tokens"],
        "auto_percent": f"{100 * (auto.held_out['tokens'] / bpe - 1):+.2f}",
        "auto_percent_fewest": f"{100 * (auto.held_out['tokens'] / bpe_fewest - 1):+.2f}",
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = study_parser(__doc__)
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1024, 8192], metavar="N")
    add_limits(parser, gap=0.2, time_limit=300)
    args = parser.parse_args(argv)
    rows = []
    for book, other in PAIRS:
        text, held_out = ((args.books / f"{name}.txt").read_text("utf-8-sig") for name in (book, other))
        if book == other:
            text, held_out = text[: len(text) // 2], text[len(text) // 2 :]
        for size in args.sizes:
            with warnings.catch_warnings(action="ignore", category=mintok.RunWarning):
                counts = measure(text, held_out, size, gap=args.gap, time_limit=args.time_limit)
            rows.append({"text": book, "characters": len(text), "held_out": other} | counts)
    write_table(args.results / "min-count.csv", rows)


if __name__ == "__main__":
    main()
