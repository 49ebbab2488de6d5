"""WordPiece and Unigram, trained by Hugging Face's tokenizers on our pretokens, over the 256 bytes."""

import json
from collections.abc import Iterator
from typing import Any

from mintok.text.corpus import Corpus
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell, unspell
from mintok.tokenizer.encoders import WordEncoder

# The library takes running text and no counts, so each word is handed over as often as it occurs.
MOST_TRAINING_BYTES = 200_000_000
_WORDS_PER_LINE = 10_000
# Unigram's trainer starts from this many candidates, and only prunes them.
_UNIGRAM_SEEDS = 1_000_000


def library_problem() -> str | None:
    """Why the trainers cannot run here, if they cannot."""
    advice = "run: pip install 'tokenizers>=0.22,<1'"
    try:
        import tokenizers
    except ImportError:
        return f"they need the tokenizers library; {advice}"
    return None if hasattr(tokenizers, "trainers") else f"tokenizers {tokenizers.__version__} cannot train; {advice}"


def count_divisor(corpus: Corpus) -> int:
    """The factor by which the counts are scaled down for training."""
    return -(-corpus.total_bytes // MOST_TRAINING_BYTES)


def train_wordpiece(corpus: Corpus, slots: int) -> tuple[list[bytes], WordEncoder]:
    """The learned tokens and their encoder. With a ## prefix, second copies of the bytes would take up to 256 slots."""
    from tokenizers import models, trainers

    # Each merge shortens a word, so there are fewer of them than bytes in the distinct words.
    options = _trainer_options(min(slots, sum(map(len, corpus.words))))
    ids = _train(models.WordPiece(), trainers.WordPieceTrainer(continuing_subword_prefix="", **options), corpus)
    learned = [entry for entry in sorted(ids, key=ids.get) if len(entry) > 1][:slots]
    entries = [*BYTE_ALPHABET, *learned]
    numbered = {entry: number for number, entry in enumerate(entries)}
    model = models.WordPiece(numbered, continuing_subword_prefix="", max_input_chars_per_word=2**31)
    return _method(model, entries)


def train_unigram(corpus: Corpus, slots: int) -> tuple[list[bytes], WordEncoder]:
    from tokenizers import models, trainers

    options = _trainer_options(min(slots, _UNIGRAM_SEEDS))
    scores = dict(_train(models.Unigram(), trainers.UnigramTrainer(**options), corpus))
    # The trainer can overshoot a size that leaves little room beyond the alphabet.
    surplus = set(sorted((entry for entry in scores if len(entry) > 1), key=lambda entry: -scores[entry])[slots:])
    kept = [(entry, score) for entry, score in scores.items() if entry not in surplus]
    return _method(models.Unigram(kept, None, False), [entry for entry, _ in kept])


def _method(model: Any, entries: list[str]) -> tuple[list[bytes], WordEncoder]:
    tokens = [unspell(entry) or b"" for entry in entries]
    learned = [token for token in tokens if len(token) > 1]
    return learned, lambda word: [tokens[token.id] for token in model.tokenize(spell(word))]


def _trainer_options(slots: int) -> dict[str, Any]:
    """The trainers reserve memory for the whole size at once, and abort the process if they cannot."""
    return {"vocab_size": 256 + slots, "initial_alphabet": list(BYTE_ALPHABET), "show_progress": False}


def _train(model: Any, trainer: Any, corpus: Corpus) -> Any:
    """The vocabulary, as tokenizer.json would hold it."""
    from tokenizers import Tokenizer, pre_tokenizers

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
