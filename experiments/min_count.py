"""How `min_count="auto"` fares on text that it has not seen, beside no minimum count and BPE.

python -m experiments.min_count TEXT[:CHARACTERS][,OTHER]... [--vocab-sizes N ...] [--gap PERCENT] > table.csv

Each text is a UTF-8 file, or its first so many characters. It is trained on, and OTHER is held out. Without an OTHER,
the end of the text is.
"""

import argparse
import csv
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mintok


def measure(training_text: str, held_out_text: str, vocab_size: int, **limits: Any) -> dict[str, Any]:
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="+", metavar="TEXT[:CHARACTERS][,OTHER]")
    parser.add_argument(
        "--share", type=float, default=0.5, help="of a text without an OTHER, to train on (default: 0.5)"
    )
    parser.add_argument("--vocab-sizes", type=int, nargs="+", default=[1024, 8192], metavar="N")
    parser.add_argument("--gap", type=float, default=0.2, metavar="PERCENT", help="of each solve (default: 0.2)")
    parser.add_argument("--time-limit", type=float, default=300, metavar="SECONDS", help="of each solve (default: 300)")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    args = parser.parse_args(argv)
    limits = {"gap": args.gap, "time_limit": args.time_limit, "seed": args.seed}
    table, has_heading = csv.writer(sys.stdout, lineterminator="\n"), False
    for given in args.texts:
        first, _, other = given.partition(",")
        path, _, characters = first.partition(":")
        text = Path(path).read_text(encoding="utf-8-sig")[: int(characters) if characters else None]
        cut = len(text) if other else int(args.share * len(text))
        texts = text[:cut], Path(other).read_text(encoding="utf-8-sig") if other else text[cut:]
        for vocab_size in args.vocab_sizes:
            row: dict[str, Any] = {"text": Path(path).stem, "characters": cut, "held_out": Path(other or path).stem}
            with warnings.catch_warnings(action="ignore", category=mintok.RunWarning):
                row |= measure(*texts, vocab_size, **limits)
            table.writerows([row.values()] if has_heading else [row.keys(), row.values()])
            has_heading = True
            sys.stdout.flush()


if __name__ == "__main__":
    main()
