"""GPT-2 extended and pruned for some books, beside the usual practices, on training and held-out text.

    python -m experiments.adapting BOOKS_FOLDER

Each book's first four fifths are the training text. Each finished case is kept in runs/studies/adapting/, so the same
command carries on where it stopped; delete that folder to measure afresh.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mintok
from experiments.study import RUNS, Row, add_limits, kept, study_parser, write_table
from experiments.texts import LATIN_1

TRAINING_SHARE = 0.8
PRACTICES = ("continued BPE", "first merges", "most used leaves", "most used tokens")
CASES = (
    ("extend", "ru_fathers_and_sons", 50_257 + 1_000),
    ("extend", "de_effi_briest", 50_257 + 1_000),
    ("prune", "war_and_peace", 8_192),
    ("prune", "war_and_peace", 2_048),
)


def measure(base: mintok.Base, mode: str, vocab_size: int, encoder: str, text: str, **limits: Any) -> list[Row]:
    """A row for the base, for each practice, and for mintok. The limits are for `fewest`, which would not end."""
    cut = text.index("\n", int(TRAINING_SHARE * len(text))) + 1
    training, held_out = (
        mintok.Corpus.from_text(part, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
        for part in (text[:cut], text[cut:])
    )

    def row(method: str, tokens: int, held_out_tokens: int) -> Row:
        return {"encoder": encoder, "method": method, "tokens": tokens, "held_out_tokens": held_out_tokens}

    def count_by_base(corpus: mintok.Corpus) -> int:
        return mintok.solve(corpus, base.vocab_size, extend=base, time_limit=0).as_json()["base"]["tokens"]

    rows = [row("the base", count_by_base(training), count_by_base(held_out))]
    job: dict[str, Any] = {mode: base, "held_out": held_out, "encoder": encoder}
    # Only the rivals of this comparison are wanted, so its search gets no time.
    comparison = mintok.compare(training, vocab_size, time_limit=0, **job).as_json()
    for seen, unseen in zip(comparison["training"]["rows"], comparison["held_out"]["rows"], strict=True):
        if seen["method"].startswith(PRACTICES):
            rows.append(row(seen["method"], seen["tokens"], unseen["tokens"]))
    result = mintok.solve(training, vocab_size, **job | (limits if encoder == "fewest" else {}))
    proof = {"lower_bound": result.lower_bound, "status": result.status}
    return [*rows, row("mintok", result.tokens, result.as_json()["held_out"]["tokens"]) | proof]


def main(argv: Sequence[str] | None = None) -> None:
    parser = study_parser(__doc__)
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--runs", type=Path, default=RUNS / "adapting", metavar="DIR")
    add_limits(parser, gap=0.5, time_limit=300)
    args = parser.parse_args(argv)
    base, rows = mintok.Base.load("hf:openai-community/gpt2"), []
    for mode, book, size in CASES:
        text = (args.books / f"{book}.txt").read_text("latin-1" if book in LATIN_1 else "utf-8-sig")
        for encoder in ("plain-bpe", "fewest"):
            case = functools.partial(measure, base, mode, size, encoder, text, gap=args.gap, time_limit=args.time_limit)
            found = kept(args.runs / f"{mode}_{book}_{size}_{encoder}.json", case)
            rows += [{"mode": mode, "book": book, "vocab_size": size} | row for row in found]
    write_table(args.results / "adapting.csv", rows)


if __name__ == "__main__":
    main()
