"""The report of one run. Its certificate holds the word counts, so the text is not needed."""

import csv
import heapq
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file, read_json_object
from mintok.problem.budget import learned_slots
from mintok.progress import Advance, Progress
from mintok.run.folder import CERTIFICATE_NAME, GAP_NAME, RESULT_NAME
from mintok.run.summary import summary_lines
from mintok.study.report import drawing
from mintok.study.report.gap_page import with_gap
from mintok.study.report.page import Column, Page, Plot, Table
from mintok.study.report.tokens import Tokens
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import WordEncoder, by_merges
from mintok.tokenizer.tokenizer import Tokenizer
from mintok_check import Rejected, read_claim, read_word_counts

ROWS_SHOWN = 20
# A corpus can have a million words that differ, and a page of them all would not open.
MOST_WORDS = 50_000
_TOKEN_COLUMNS = (
    Column("token", "token"),
    Column("hex"),
    Column("bytes", "bytes", ","),
    Column("uses", "uses", ","),
)


class _Encoding:
    """How often one vocabulary uses each token on the text, and how many it takes for each word."""

    def __init__(
        self, vocabulary: Iterable[bytes], encode: WordEncoder, counts: Mapping[bytes, int], advance: Advance
    ) -> None:
        self.vocabulary, self.encode = set(vocabulary), encode
        self.lengths = []
        self.uses: Counter[bytes] = Counter()
        for word, count in counts.items():
            tokens = encode(word)
            self.lengths.append(len(tokens))
            for token in tokens:
                self.uses[token] += count
            advance(1)

    def table(self, name: str, title: str, caption: str, tokens: Iterable[bytes]) -> Table:
        rows = [(Tokens([token]), token.hex(), len(token), self.uses[token]) for token in tokens]
        return Table(name, title, caption, _TOKEN_COLUMNS, rows, ROWS_SHOWN)

    def lacking_in(self, other: "_Encoding") -> list[bytes]:
        return sorted(self.vocabulary - other.vocabulary, key=lambda token: (-self.uses[token], token))


def run_page(folder: Path, progress: Progress) -> Page:
    tokenizer = Tokenizer.load(folder / RESULT_NAME)
    try:
        result = read_json_object(folder / RESULT_NAME)
        page = _page(folder, result, tokenizer, progress)
        return with_gap(page, folder, result, tokenizer.segment) if (folder / GAP_NAME).exists() else page
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    except (Rejected, KeyError, TypeError, ValueError, ArithmeticError, csv.Error) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(show_text(f"the run in {folder} is damaged: {reason}")) from error


def _page(folder: Path, result: dict[str, Any], tokenizer: Tokenizer, progress: Progress) -> Page:
    with progress.phase("reading the certificate"):
        certificate, counts = read_claim(folder / CERTIFICATE_NAME), read_word_counts(folder / CERTIFICATE_NAME)
    with progress.phase("writing the words", len(counts), "words") as advance:
        ours = _Encoding(tokenizer.vocabulary, tokenizer.segment, counts, advance)
    recounted = ours.uses.total() + certificate["special_count"]
    is_optimal = result["status"] == "optimal"
    if (recounted, certificate["lower_bound"]) != (result["tokens"], result["lower_bound"]) or (
        is_optimal and recounted != result["lower_bound"]
    ):
        raise ValueError("result.json and the certificate disagree; mintok verify says how")
    with progress.phase("writing the words with BPE", len(counts), "words") as advance:
        trained = train_bpe(counts, counts.values(), learned_slots(result["vocab_size"], tokenizer.special_tokens))
        bpe = _Encoding(trained.vocabulary, by_merges(trained.merges), counts, advance)
    best = "the optimum" if is_optimal else "the best vocabulary"
    shared = len(ours.vocabulary & bpe.vocabulary)
    return Page(
        title=f"{show_text(result['text']['name'])} at vocabulary size {result['vocab_size']:,}",
        lead=_lead(result),
        facts={label: show_text(line) for label, line in summary_lines(result).items()}
        | {"SHA-256": show_text(result["scope"]["input_sha256"])},
        plots=_bounds_plots(folder, result),
        tables=[
            ours.table(
                "only-optimum",
                f"Tokens that only {best} has",
                f"The most used come first. It shares {shared:,} of its {len(ours.vocabulary):,} learned tokens with "
                r"BPE. ␣ is a space, and \xNN a control byte or a part of a character.",
                ours.lacking_in(bpe),
            ),
            bpe.table(
                "only-bpe",
                "Tokens that only BPE has",
                "The most used come first. Uses are those left in the text after BPE's last merge, so a token that "
                "is just a step to a longer one has few.",
                bpe.lacking_in(ours),
            ),
            ours.table("longest-optimum", f"The longest tokens of {best}", "By bytes.", _longest(ours)),
            bpe.table("longest-bpe", "The longest tokens of BPE", "By bytes.", _longest(bpe)),
            _differences(counts, ours, bpe, best),
        ],
    )


def _lead(result: dict[str, Any]) -> str:
    tokens, bound, bpe = result["tokens"], result["lower_bound"], result["bpe_tokens"]
    if result["status"] == "optimal":
        claim = f"The optimal vocabulary writes this text in {tokens:,} tokens."
    else:
        claim = f"The best vocabulary found writes this text in {tokens:,} tokens, and the lower bound is {bound:,}."
    if bpe == tokens:
        return f"{claim} BPE needs as many."
    share = f"{100 * abs(bpe / tokens - 1):.2f}% {'more' if bpe > tokens else 'fewer'}"
    return f"{claim} BPE needs {bpe:,}, which is {share}."


def _bounds_plots(folder: Path, result: dict[str, Any]) -> list[Plot]:
    rounds = list(csv.DictReader(io.StringIO(read_file(folder / "rounds.csv").decode("utf-8-sig"), newline="")))
    # A run can end with no round at all, or move its bounds after the last one.
    moments = [*rounds, result]
    seconds = [float(moment["seconds"]) for moment in moments]
    best, bound = ([int(moment[key]) for moment in moments] for key in ("tokens", "lower_bound"))
    is_proved = result["status"] == "optimal"
    return [
        Plot(
            "bounds",
            "The bounds over time",
            "The optimum lies between the two solid lines. Early bounds may lie below the frame.",
            drawing.bounds_over_time(seconds, best, bound, result["bpe_tokens"], is_proved),
        ),
        Plot(
            "closing",
            "The gap between the bounds",
            "The best count less the lower bound. At 0 the vocabulary is proved optimal.",
            drawing.gap_over_time(seconds, [high - low for high, low in zip(best, bound, strict=True)], is_proved),
        ),
    ]


def _longest(encoding: _Encoding) -> list[bytes]:
    return sorted(encoding.vocabulary, key=lambda token: (-len(token), -encoding.uses[token], token))


def _differences(counts: Mapping[bytes, int], ours: _Encoding, bpe: _Encoding, best: str) -> Table:
    lengths = zip(counts.items(), ours.lengths, bpe.lengths, strict=True)
    saved = {word: count * (theirs - own) for (word, count), own, theirs in lengths if own != theirs}
    words = heapq.nsmallest(MOST_WORDS, saved, key=lambda word: (-abs(saved[word]), word))
    columns = (
        Column("word", "word"),
        Column("hex"),
        Column("optimum", best),
        Column("bpe", "BPE"),
        Column("count", "occurs", ","),
        Column("tokens_saved", "tokens saved", "+,"),
    )
    rows = [
        (Tokens([word]), word.hex(), Tokens(ours.encode(word)), Tokens(bpe.encode(word)), counts[word], saved[word])
        for word in words
    ]
    caption = "By the tokens saved or lost over the whole text. A negative saving is a word that BPE writes better."
    if len(words) < len(saved):
        rest = sum(saved.values()) - sum(map(saved.__getitem__, words))
        caption += f" The table leaves out {len(saved) - len(words):,} more words, which save {rest:+,} in all."
    return Table("words", "The words on which the two differ most", caption, columns, rows, 30, is_wide=True)
