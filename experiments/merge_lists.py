"""The lists of merges that mintok finds with its default effort, beside greedy BPE, on training and held-out text.

    python -m experiments.merge_lists BOOKS_FOLDER --large LARGE_DIR

A corpus holds out the last tenth of each file's lines. Each finished case is kept in runs/studies/merge-lists/, so
the same command carries on where it stopped; delete that folder to measure afresh.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

from xopen import xopen

import mintok
from experiments.study import RUNS, Row, kept, study_parser, write_table
from experiments.texts import Text, find_text

TRAINING_SHARE = 0.9
# The text to train on, the book to hold out or None, the size and the encoder.
CASES = (
    *(
        ("pride_and_prejudice_gutenberg", "emma", size, encoder)
        for size in (512, 1024, 4096)
        for encoder in ("bpe", "plain-bpe")
    ),
    ("dictionary", None, 32_768, "bpe"),
    ("ntrex", None, 32_768, "bpe"),
)


def divided(text: Text) -> tuple[mintok.Corpus, mintok.Corpus]:
    training, held_out = [], []
    for path in (file for given in text.inputs for file in (sorted(given.iterdir()) if given.is_dir() else [given])):
        with xopen(path, encoding="latin-1" if text.is_latin_1 else "utf-8-sig") as file:
            lines = list(file)
        cut = round(TRAINING_SHARE * len(lines))
        training.append("".join(lines[:cut]))
        held_out.append("".join(lines[cut:]))
    return mintok.Corpus.from_text("".join(training)), mintok.Corpus.from_text("".join(held_out))


def measure(text: Text, other: Path | None, size: int, encoder: str) -> list[Row]:
    training, held_out = (mintok.Corpus.from_files(text.inputs), other) if other else divided(text)
    result = mintok.solve(training, size, encoder=encoder, held_out=held_out)
    assert result.held_out
    unseen = {f"held_out_{key}": result.held_out[key] for key in ("tokens", "bpe_tokens")}
    return [{"tokens": result.tokens, "bpe_tokens": result.bpe_tokens} | unseen]


def main(argv: Sequence[str] | None = None) -> None:
    parser = study_parser(__doc__)
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--large", type=Path, metavar="DIR", help="the folder of the corpora, or they are skipped")
    parser.add_argument("--runs", type=Path, default=RUNS / "merge-lists", metavar="DIR")
    args = parser.parse_args(argv)
    rows = []
    for name, other, size, encoder in CASES:
        if text := find_text(name, args.books, args.large or args.books, args.runs):
            case = functools.partial(measure, text, args.books / f"{other}.txt" if other else None, size, encoder)
            labels = {"text": name, "held_out": other or "its last tenth", "vocab_size": size, "encoder": encoder}
            rows += [labels | row for row in kept(args.runs / f"{name}_{size}_{encoder}.json", case)]
    write_table(args.results / "merge-lists.csv", rows)


if __name__ == "__main__":
    main()
