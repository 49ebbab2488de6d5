"""WordPiece and Unigram, trained by Hugging Face's tokenizers on our pretokens, over the 256 bytes."""

import json
from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from mintok.formats.hugging_face_model import ModelEncoder
from mintok.text.alphabet import BYTE_ALPHABET, spell, unspell
from mintok.text.corpus import Corpus

# The library takes running text and no counts, so each word is handed over as often as it occurs.
MOST_TRAINING_BYTES = 200_000_000
_WORDS_PER_LINE = 10_000
# Unigram's trainer starts from this many candidates, and only prunes them.
_UNIGRAM_SEEDS = 1_000_000


def count_divisor(corpus: Corpus) -> int:
    """The factor by which the counts are scaled down for training."""
    return -(-corpus.total_bytes // MOST_TRAINING_BYTES)


def train_wordpiece(corpus: Corpus, slots: int) -> ModelEncoder:
    """With a ## prefix, second copies of the bytes would take up to 256 slots, so it has none."""
    # Each merge shortens a word, so there are fewer of them than bytes in the distinct words.
    most = min(slots, sum(map(len, corpus.words)))
    ids = _train(models.WordPiece(), trainers.WordPieceTrainer, most, corpus, continuing_subword_prefix="")
    entries = [*BYTE_ALPHABET, *[entry for entry in sorted(ids, key=ids.get) if len(entry) > 1][:slots]]
    numbered = {entry: number for number, entry in enumerate(entries)}
    return _encoder(models.WordPiece(numbered, continuing_subword_prefix="", max_input_chars_per_word=2**31), entries)


def train_unigram(corpus: Corpus, slots: int) -> ModelEncoder:
    scores = dict(_train(models.Unigram(), trainers.UnigramTrainer, min(slots, _UNIGRAM_SEEDS), corpus))
    # The trainer can overshoot a size that leaves little room beyond the alphabet.
    surplus = set(sorted((entry for entry in scores if len(entry) > 1), key=lambda entry: -scores[entry])[slots:])
    kept = [(entry, score) for entry, score in scores.items() if entry not in surplus]
    return _encoder(models.Unigram(kept, None, False), [entry for entry, _ in kept])


def _encoder(model: Any, entries: list[str]) -> ModelEncoder:
    tokens = [unspell(entry) or b"" for entry in entries]
    return ModelEncoder((token for token in tokens if len(token) > 1), model, dict(enumerate(tokens)))


def _train(model: Any, kind: Any, slots: int, corpus: Corpus, **options: Any) -> Any:
    """The vocabulary, as in tokenizer.json. A trainer reserves memory for all its slots, and aborts if it cannot."""
    trainer = kind(vocab_size=256 + slots, initial_alphabet=list(BYTE_ALPHABET), show_progress=False, **options)
    tokenizer = Tokenizer(model)
    # The byte alphabet has no white space, so this gives back exactly our words.
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.train_from_iterator(_lines(corpus), trainer)
    return json.loads(tokenizer.to_str())["model"]["vocab"]


def _lines(corpus: Corpus) -> Iterator[str]:
    divisor = count_divisor(corpus)
    for word, count in zip(corpus.words, corpus.counts, strict=True):
        repeats = max(count // divisor, 1)
        for done in range(0, repeats, _WORDS_PER_LINE):
            yield f"{spell(word)} " * min(repeats - done, _WORDS_PER_LINE)
