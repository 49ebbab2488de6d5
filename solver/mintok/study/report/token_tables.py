"""The tables of a run's tokens, and of the words on which it differs from BPE or from a measured tokenizer."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mintok.progress import Advance
from mintok.study.measured.gap_record import WordLoss
from mintok.study.report.tokens import Tokens, few_excerpts, with_hex
from mintok.tables import Column, Table
from mintok.tokenizer.encoders import Encoder

TOKENS_SHOWN, WORDS_SHOWN = 20, 30
# A corpus can have a million words that differ, and a page of them all would not open.
MOST_WORDS = 50_000
_NOTATION = r"␣ is a space, and \xNN a control byte or a part of a character."


class Encoding:
    """How often one vocabulary uses each token on the text, and how many it takes for each word."""

    def __init__(self, name: str, encoder: Encoder, counts: Mapping[bytes, int], advance: Advance) -> None:
        self.name, self.vocabulary, self.encode = name, set(encoder.vocabulary), encoder.segment
        self.lengths = []
        self.uses: Counter[bytes] = Counter()
        for word, count in counts.items():
            tokens = encoder.segment(word)
            self.lengths.append(len(tokens))
            for token in tokens:
                self.uses[token] += count
            advance(1)

    def most_used(self, name: str, title: str, caption: str, left_out: Iterable[bytes]) -> Table:
        tokens = sorted(self.vocabulary.difference(left_out), key=lambda token: (-self.uses[token], token))
        return self._table(name, title, f"The most used come first. {caption}", tokens)

    def longest(self, name: str) -> Table:
        tokens = sorted(self.vocabulary, key=lambda token: (-len(token), -self.uses[token], token))
        return self._table(name, f"The longest tokens of {self.name}", "By bytes.", tokens)

    def _table(self, name: str, title: str, caption: str, tokens: Iterable[bytes]) -> Table:
        rows = [(*with_hex(token), len(token), self.uses[token]) for token in tokens]
        return Table(name, title, caption, ("token", "hex", "bytes", "uses"), rows, TOKENS_SHOWN, is_wide=False)


def tables_alone(ours: Encoding, required: Iterable[bytes]) -> list[Table]:
    return [
        ours.most_used("most-used", "The tokens that the run chose", _NOTATION, required),
        ours.longest("longest-optimum"),
    ]


def tables_beside(ours: Encoding, bpe: Encoding, counts: Mapping[bytes, int], is_unsplit: bool) -> list[Table]:
    shared = len(ours.vocabulary & bpe.vocabulary)
    sharing = f"It shares {shared:,} of its {len(ours.vocabulary):,} learned tokens with {bpe.name}. {_NOTATION}"
    steps = (
        "Uses are those left in the text after the last merge, so a token that is just a step to a longer one has few."
    )
    return [
        ours.most_used("only-optimum", f"Tokens that only {ours.name} has", sharing, bpe.vocabulary),
        bpe.most_used("only-bpe", f"Tokens that only {bpe.name} has", steps, ours.vocabulary),
        ours.longest("longest-optimum"),
        bpe.longest("longest-bpe"),
        _differences(counts, ours, bpe, is_unsplit),
    ]


def _differences(counts: Mapping[bytes, int], ours: Encoding, bpe: Encoding, is_unsplit: bool) -> Table:
    lengths = zip(counts.items(), ours.lengths, bpe.lengths, strict=True)
    saved = {word: count * (theirs - own) for (word, count), own, theirs in lengths if own != theirs}
    words = few_excerpts(heapq.nsmallest(MOST_WORDS, saved, key=lambda word: (-abs(saved[word]), word)), is_unsplit)
    keys = ("word", "hex", Column("optimum", ours.name), Column("bpe", bpe.name), "count", "tokens_saved")
    rows = [
        (*with_hex(word), Tokens(ours.encode(word)), Tokens(bpe.encode(word)), counts[word], saved[word])
        for word in words
    ]
    caption = "By the tokens saved or lost over the whole text. A negative saving is a word that BPE writes better."
    if len(words) < len(saved):
        rest = sum(saved.values()) - sum(map(saved.__getitem__, words))
        caption += f" The table leaves out {len(saved) - len(words):,} more words, which save {rest:+,} in all."
    return Table("words", "The words on which the two differ most", caption, keys, rows, WORDS_SHOWN)


def losing_words(losses: Sequence[WordLoss], best: Encoder, is_unsplit: bool) -> Table:
    rows, shown = [], set(few_excerpts((b"".join(loss.own) for loss in losses), is_unsplit))
    for count, own, fewest in losses:
        if (word := b"".join(own)) in shown:
            ours = best.segment(word)
            lost = (count * (len(own) - len(fewest)), count * (len(fewest) - len(ours)))
            rows.append((*with_hex(word), Tokens(own), Tokens(fewest), Tokens(ours), count, *lost))
    keys = ("word", "hex", "own", "fewest", "best", "count", "encoder_loss", "vocabulary_loss")
    caption = (
        "By the tokens lost over the whole text. Words are as the tokenizer normalises them, without marks like ##."
    )
    return Table("losing-words", "The words on which the tokenizer loses most", caption, keys, rows, WORDS_SHOWN)
