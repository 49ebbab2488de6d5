"""GPT-2 extended and pruned for some books, beside the usual practices, on training and held-out text.

    python -m experiments.adapting BOOKS_FOLDER

Each book's first four fifths are the training text. Each finished case is kept in runs/studies/adapting/, so the same
command carries on where it stopped; delete that folder to measure afresh. A second table counts the pretokens that
mintok's encoder splits otherwise than GPT-2's, under GPT-2's own vocabulary.
"""

import argparse
import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mintok
from mintok.baselines.practices import practices
from mintok.files import make_folder, write_atomically
from mintok.formats.base import Base
from mintok.formats.lineage import EXTEND, PRUNE
from mintok.problem.budget import learned_slots
from mintok.problem.scope import Scope
from mintok.run.held_out import count_tokens
from mintok.study.spreadsheet import csv_text
from mintok.tokenizer.encoders import Encoder
from mintok.tokenizer.fewest import Fewest

EXPERIMENTS = Path(__file__).resolve().parent
TRAINING_SHARE = 0.8
COLUMNS = ("mode", "book", "vocab_size", "method", "tokens", "held_out_tokens", "lower_bound", "status", "min_count")
SPLIT_COLUMNS = ("book", "pretokens", "changed", "shorter", "changed_with_usual_ties")
SPLIT_BOOKS = ("war_and_peace", "ru_fathers_and_sons")
Row = dict[str, Any]


class Case(NamedTuple):
    mode: str
    book: str
    vocab_size: int
    encoding: str = "utf-8-sig"


CASES = (
    Case(EXTEND, "ru_fathers_and_sons", 50_257 + 1_000),
    Case(EXTEND, "de_effi_briest", 50_257 + 1_000, "latin-1"),
    Case(PRUNE, "war_and_peace", 8_192),
    Case(PRUNE, "war_and_peace", 2_048),
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.adapting", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--gap", type=float, default=0.5, metavar="PERCENT", help="for each search (default: 0.5)")
    parser.add_argument("--time-limit", type=float, default=300, metavar="SECONDS", help="the same (default: 300)")
    parser.add_argument("--runs", type=Path, default=EXPERIMENTS.parent / "runs/studies/adapting", metavar="DIR")
    parser.add_argument("--results", type=Path, default=EXPERIMENTS / "results", metavar="DIR")
    args = parser.parse_args(argv)
    base, runs = Base.load("hf:openai-community/gpt2"), make_folder(args.runs)
    rows: list[Row] = []
    for case in CASES:
        kept = runs / f"{case.mode}_{case.book}_{case.vocab_size}.json"
        if not kept.exists():
            print(kept.stem, file=sys.stderr)
            text = (args.books / f"{case.book}.txt").read_text(case.encoding)
            found = measure(
                dataclasses.replace(base, mode=case.mode), case, text, gap=args.gap, time_limit=args.time_limit
            )
            write_atomically(kept, json.dumps(found))
        rows += json.loads(kept.read_bytes())
    write_atomically(make_folder(args.results) / "adapting.csv", csv_text(COLUMNS, (row.values() for row in rows)))
    splits = [
        [book, *count_changed_splits(base, (args.books / f"{book}.txt").read_text("utf-8-sig"))] for book in SPLIT_BOOKS
    ]
    write_atomically(args.results / "adapting-splits.csv", csv_text(SPLIT_COLUMNS, splits))
    return 0


def count_changed_splits(base: Base, text: str) -> list[int]:
    """The counts of `SPLIT_COLUMNS`, with nothing added to the base."""
    corpus = mintok.Corpus.from_text(text, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    extended = mintok.solve(corpus, base.vocab_size, extend=base).tokenizer
    with_usual_ties = mintok.Tokenizer(extended.vocabulary)
    pretokens = changed = shorter = changed_with_usual_ties = 0
    for word, count in zip(corpus.words, corpus.counts, strict=True):
        theirs, ours = list(base.encoder.segment(word)), list(extended.segment(word))
        pretokens += count
        changed += count * (ours != theirs)
        shorter += count * (len(ours) < len(theirs))
        changed_with_usual_ties += count * (list(with_usual_ties.segment(word)) != theirs)
    return [pretokens, changed, shorter, changed_with_usual_ties]


def measure(base: Base, case: Case, text: str, **limits: Any) -> list[Row]:
    """A row for the base, two for each practice, and two for mintok."""
    cut = text.index("\n", int(TRAINING_SHARE * len(text))) + 1
    training, held_out = (
        mintok.Corpus.from_text(part, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
        for part in (text[:cut], text[cut:])
    )

    def row(method: str, encoder: Encoder) -> Row:
        tokens, held_out_tokens = (count_tokens(encoder, corpus) for corpus in (training, held_out))
        values = case.mode, case.book, case.vocab_size, method, tokens, held_out_tokens
        return dict.fromkeys(COLUMNS) | dict(zip(COLUMNS, values, strict=False))

    scope = Scope.of(extend=base.learned) if case.mode == EXTEND else Scope.of(prune=base.learned)
    slots = learned_slots(case.vocab_size, training.special_tokens)
    rows = [row("the base", base.encoder)]
    for practice in practices(training.words, training.counts, slots, scope, base):
        rows.append(row(practice.name, practice.encoder))
        rows.append(row(f"{practice.name}, fewest tokens", Fewest(practice.encoder.vocabulary)))
    for method, min_count in (("mintok", 1), ("mintok, min count auto", "auto")):
        options: dict[str, Any] = {case.mode: base, "min_count": min_count, **limits}
        result = mintok.solve(training, case.vocab_size, **options)
        proof = {"lower_bound": result.lower_bound, "status": result.status, "min_count": result.scope["min_count"]}
        rows.append(row(method, result.tokenizer.encoder) | proof)
    return rows


if __name__ == "__main__":
    sys.exit(main())
