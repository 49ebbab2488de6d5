"""The certified gaps of common tokenizers on the dictionary and on NTREX, as one table and one plot.

    python -m experiments.tokenizer_gaps DICTIONARY NTREX_FOLDER [--lines N]
    python -m experiments.tokenizer_gaps --redraw

The tokenizers come from the Hugging Face hub, and one is trained here. Each finished pair of a tokenizer and a text is
kept in runs/studies/tokenizers/, so the same command carries on where it stopped; delete that folder to measure afresh.
"""

import argparse
import functools
import gzip
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

import mintok
from experiments.study import RUNS, Row, add_limits, kept, read_table, study_parser, write_table
from mintok.formats.importing import load_tokenizer
from mintok.study.measured.measuring import Measured
from mintok.study.measured.reader import Reader, Source
from mintok.study.report.chart import Chart, colour, new_chart
from mintok.study.report.drawing import UNPROVED, hollow_mark
from mintok.text.decoding import Reading

TOKENIZERS = {
    "GPT-2": "hf:openai-community/gpt2",
    "RoBERTa": "hf:FacebookAI/roberta-base",
    "SmolLM2": "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
    "Pythia": "hf:EleutherAI/pythia-70m",
    "BERT": "hf:google-bert/bert-base-uncased",
    "XLM-R": "hf:FacebookAI/xlm-roberta-base",
    "T5": "hf:google-t5/t5-small",
}
TRAINED, TRAINED_SIZE = "SentencePiece BPE", 32_000
DICTIONARY, NTREX = "dictionary", "NTREX"
COLUMNS = (
    *("tokenizer", "text", "language", "sources", "status", "unknown_tokens", "learned_slots", "tokens"),
    *("fewest_tokens", "best_tokens", "lower_bound", "gap_percent", "library", "tokenizer_sha256", "input_sha256"),
)


def main(argv: Sequence[str] | None = None) -> None:
    parser = study_parser(__doc__)
    parser.add_argument("dictionary", type=Path, nargs="?", help="gcide.dict.dz")
    parser.add_argument("ntrex", type=Path, nargs="?", help="a folder with one .txt file for each language")
    parser.add_argument("--lines", type=int, metavar="N", help="take only the first lines of each language")
    parser.add_argument("--redraw", action="store_true", help="measure nothing, and draw the table that is there")
    parser.add_argument("--runs", type=Path, default=RUNS / "tokenizers", metavar="DIR")
    add_limits(parser, gap=1, time_limit=300)
    args = parser.parse_args(argv)
    table = args.results / "tokenizers.csv"
    if not args.redraw:
        if args.ntrex is None:
            parser.error("give the dictionary and the folder of NTREX, or --redraw")
        write_table(table, [dict.fromkeys(COLUMNS) | row for row in measure_all(args)])
    table.with_suffix(".svg").write_text(plot(read_table(table)).svg(), "utf-8")


def measure_all(args: argparse.Namespace) -> list[Row]:
    args.runs.mkdir(parents=True, exist_ok=True)
    languages = _first_lines(sorted(args.ntrex.glob("*.txt")), args.lines, args.runs)
    texts = {DICTIONARY: ([args.dictionary], Reading("iso8859-1")), NTREX: (languages, Reading())}
    tokenizers = TOKENIZERS | {TRAINED: str(_train(args.dictionary, args.runs / "dictionary.model"))}
    rows: list[Row] = []
    for (text, (files, reading)), (name, source) in itertools.product(texts.items(), tokenizers.items()):
        file = args.runs / f"{name}_{text}{f'_{args.lines}' if text == NTREX and args.lines else ''}.json"
        found = kept(file, functools.partial(measure, source, files, reading, gap=args.gap, time_limit=args.time_limit))
        rows += [{"tokenizer": name, "text": text} | row for row in found]
    return rows


def measure(tokenizer: str, files: Sequence[Path], reading: Reading, **limits: Any) -> list[Row]:
    """A row for all the files that the tokenizer writes with no unknown token, and if there are several, one each.

    This uses the parts of `mintok.gap`, since a whole call for each file and tokenizer would take hours. So a file's
    `best_tokens` is by the vocabulary that was found for all of them.
    """
    imported = load_tokenizer(tokenizer)
    imported.complete(None, ())
    imported.pretokenizer = None  # no run is kept, so it need not be seen whether a pattern gives the same words
    reader = Reader(imported, reading)
    sources = [reader.read([str(file)]) for file in files]
    whole: Row = {"library": imported.library, "tokenizer_sha256": imported.sha256}
    alone = [{"status": "no_claim", "unknown_tokens": source.unknown_tokens} for source in sources]
    if covered := [source for source in sources if not source.unknown_tokens]:
        measured = Measured(imported, reader.corpus(covered, "the text"), covered)
        result = mintok.solve(measured.corpus, measured.vocab_size, start=measured.start, progress=True, **limits)
        if not result.checked:
            raise KeyboardInterrupt
        gap = measured.gap(result, by_source=len(files) > 1)
        whole |= {key: value for key, value in gap.as_json().items() if key in COLUMNS[4:]}
        whole |= {"gap_percent": round(gap.gap_percent, 2), "input_sha256": gap.scope["input_sha256"]}
        indices = [index for index, source in enumerate(sources) if not source.unknown_tokens]
        for index, counts in zip(indices, gap.sources or (), strict=False):
            alone[index] = _alone(sources[index], counts, gap.learned_slots)
    else:
        whole |= {"status": "no_claim", "unknown_tokens": sum(source.unknown_tokens for source in sources)}
    parts = [row | {"language": file.stem} for file, row in zip(files, alone, strict=True)] if len(files) > 1 else []
    return [whole | {"sources": len(covered)}, *parts]


def _alone(source: Source, counts: Row, slots: int) -> Row:
    """No vocabulary writes a word in less than one token, and one that holds every word does just that."""
    floor = counts["pretokens"] + counts["special_count"]
    is_reached = sum(len(written.word) > 1 for written in source.words) <= slots
    return {key: counts[key] for key in ("tokens", "fewest_tokens", "best_tokens")} | {
        "status": "optimal" if is_reached else "floor",
        "lower_bound": floor,
        "gap_percent": round(100 * (counts["tokens"] - floor) / floor, 2),
    }


def _first_lines(files: list[Path], lines: int | None, runs: Path) -> list[Path]:
    if lines is None:
        return files
    (folder := runs / f"first-{lines}").mkdir(exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:lines]))
    return [folder / file.name for file in files]


def _train(dictionary: Path, model: Path) -> Path:
    """With Llama's settings, on every tenth line of the dictionary."""
    if not model.exists():
        with gzip.open(dictionary, "rt", encoding="latin-1") as lines:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(line.rstrip("\n") for line in itertools.islice(lines, 0, None, 10)),
                model_prefix=str(model.with_suffix("")),
                vocab_size=TRAINED_SIZE,
                model_type="bpe",
                byte_fallback=True,
                split_digits=True,
                normalization_rule_name="identity",
                remove_extra_whitespaces=False,
                allow_whitespace_only_pieces=True,
                num_threads=1,
                minloglevel=2,
            )
    return model


def plot(rows: Sequence[dict[str, str]]) -> Chart:
    """From the rows of the table."""
    names = list(dict.fromkeys(row["tokenizer"] for row in rows))
    together = [row for row in rows if not row["language"]]
    # Each kind of mark: its label, its rows, its offset within the tokenizer's band, its colour, marker and size.
    marks = [
        ("dictionary", [row for row in together if row["text"] == DICTIONARY], -0.24, colour(0), "s", 5),
        ("NTREX together", [row for row in together if row["text"] == NTREX], 0, colour(1), "D", 5),
        ("one language alone", [row for row in rows if row["language"]], 0.24, "#868d9680", "o", 3),
        ("English alone", [row for row in rows if row["language"] == "eng"], 0.24, colour(2), "o", 5),
    ]
    with new_chart(1.0 + 0.45 * len(names)) as chart:
        axes, legend = chart.axes, []
        for label, own_rows, offset, ink, marker, size in marks:
            shown = [row for row in own_rows if row["gap_percent"]]
            gaps = [float(row["gap_percent"]) for row in shown]
            places = [names.index(row["tokenizer"]) + offset for row in shown]
            fills = [ink if row["status"] == "optimal" else "white" for row in shown]
            axes.scatter(gaps, places, size**2, marker=marker, facecolors=fills, edgecolors=ink, linewidths=1)
            legend.append((Line2D([], [], color=ink, marker=marker, markersize=size, linestyle=""), label))
        legend.append((hollow_mark(), UNPROVED))
        for band in range(0, len(names), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f2f4f6", zorder=0)
        axes.set_yticks(range(len(names)), [name.replace(" ", "\n") for name in names])
        axes.set(xscale="log", xlabel="tokens above the bound (%, log scale)", ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.grid(axis="x")
        chart.add_legend(legend)
    return chart


if __name__ == "__main__":
    main()
