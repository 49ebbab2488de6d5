"""WordPiece and Unigram, trained by Hugging Face's tokenizers on our pretokens, over the 256 bytes."""

import json
from collections.abc import Iterator
from typing import Any

from mintok.text.corpus import Corpus
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell, unspell

# The library takes running text and no counts, so each word is handed over as often as it occurs.
MOST_TRAINING_BYTES = 200_000_000
_WORDS_PER_LINE = 10_000


def library_problem() -> str | None:
    """Why the trainers cannot run here, if they cannot."""
    advice = "install mintok with its compare extra, or run: pip install 'tokenizers>=0.22,<1'"
    try:
        import tokenizers
    except ImportError:
        return f"they need the tokenizers library; {advice}"
    return None if hasattr(tokenizers, "trainers") else f"tokenizers {tokenizers.__version__} cannot train; {advice}"


def count_divisor(corpus: Corpus) -> int:
    """The factor by which the counts are scaled down for training."""
    return -(-corpus.total_bytes // MOST_TRAINING_BYTES)


def train_wordpiece(corpus: Corpus, slots: int) -> list[bytes]:
    """The learned tokens. With a ## prefix, second copies of the bytes would take up to 256 of the slots."""
    from tokenizers import models, trainers

    trainer = trainers.WordPieceTrainer(continuing_subword_prefix="", **_trainer_options(slots))
    ids = _train(models.WordPiece(), trainer, corpus)
    return [token for token in map(unspell, sorted(ids, key=ids.get)) if token and len(token) > 1][:slots]


def train_unigram(corpus: Corpus, slots: int) -> dict[bytes, float]:
    """The score of each byte and learned token."""
    from tokenizers import models, trainers

    entries = _train(models.Unigram(), trainers.UnigramTrainer(**_trainer_options(slots)), corpus)
    scores = {token: score for entry, score in entries if (token := unspell(entry))}
    # The trainer can overshoot a size that leaves little room beyond the alphabet.
    surplus = set(sorted((token for token in scores if len(token) > 1), key=lambda token: -scores[token])[slots:])
    return {token: score for token, score in scores.items() if token not in surplus}


def _trainer_options(slots: int) -> dict[str, Any]:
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
