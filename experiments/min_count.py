"""How `min_count="auto"` fares on text that it has not seen, beside no minimum count and BPE.

python -m experiments.min_count TEXT[:CHARACTERS]... [--vocab-sizes N ...] [--gap PERCENT] > table.csv

Each text is a UTF-8 file, or its first so many characters. Its first 80% is trained on, and the rest is held out.
"""

import argparse
import csv
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mintok

TRAINING_SHARE = 0.8


def measure(text: str, vocab_size: int, **limits: Any) -> dict[str, Any]:
    """The percentages are held-out tokens over those of BPE's vocabulary, both under the fewest-tokens encoder."""
    cut = int(TRAINING_SHARE * len(text))
    training, held_out = mintok.Corpus.from_text(text[:cut]), mintok.Corpus.from_text(text[cut:])
    options: dict[str, Any] = {"held_out": held_out, **limits}
    plain = mintok.solve(training, vocab_size, **options)
    auto = mintok.solve(training, vocab_size, min_count="auto", **options)
    assert plain.held_out and auto.held_out
    bpe = auto.held_out["bpe_fewest_tokens"]
    return {
        "vocab_size": vocab_size,
        "bpe_tokens": bpe,
        "plain_tokens": plain.held_out["tokens"],
        "plain_percent": f"{100 * (plain.held_out['tokens'] / bpe - 1):+.2f}",
        "plain_warns": bool(plain.warnings),
        "min_count": auto.scope["min_count"],
        "auto_tokens": auto.held_out["tokens"],
        "auto_percent": f"{100 * (auto.held_out['tokens'] / bpe - 1):+.2f}",
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="+", metavar="TEXT[:CHARACTERS]")
    parser.add_argument("--vocab-sizes", type=int, nargs="+", default=[1024, 4096], metavar="N")
    parser.add_argument("--gap", type=float, default=0.5, metavar="PERCENT", help="of each solve (default: 0.5)")
    parser.add_argument("--time-limit", type=float, default=300, metavar="SECONDS", help="of each solve (default: 300)")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    args = parser.parse_args(argv)
    limits = {"gap": args.gap, "time_limit": args.time_limit, "seed": args.seed}
    table, has_heading = csv.writer(sys.stdout, lineterminator="\n"), False
    for given in args.texts:
        path, _, characters = given.partition(":")
        text = Path(path).read_text(encoding="utf-8-sig")[: int(characters) if characters else None]
        for vocab_size in args.vocab_sizes:
            row = {"text": Path(path).stem, "characters": len(text)} | measure(text, vocab_size, **limits)
            table.writerows([row.values()] if has_heading else [row.keys(), row.values()])
            has_heading = True
            sys.stdout.flush()


if __name__ == "__main__":
    main()
