"""From text to ids and back."""

import functools
import itertools
import numbers
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mintok.errors import InputError
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import Pretokenizer, unicode_version
from mintok.text.specials import split_at_specials
from mintok.tokenizer.encoders import Encoder, PlainBpe

_CACHED_WORDS = 200_000
_LONGEST_CACHED_WORD = 256


class _WordIds(dict[str, list[int]]):
    """The ids of each pretoken, worked out on first sight."""

    def __init__(self, encoder: Encoder, token_ids: Sequence[int]) -> None:
        self._encoder, self._token_ids = encoder, token_ids

    def __missing__(self, word: str) -> list[int]:
        ids = [self._token_ids[token] for token in self._encoder.indices(text_bytes(word))]
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED_WORD:
            self[word] = ids
        return ids


class CoreTokenizer:
    """Cuts out the special tokens, splits the rest into pretokens, and has the encoder write each.

    It knows no file. `mintok.Tokenizer`, in formats/saved.py, adds those.

    Args:
        ids: Those of the encoder's `tokens`, and then of the special tokens. By default they count up from 0, so
            that the ids of a BPE are its ranks.
        plain_tokens: The special tokens that a base added as ordinary text. Their spelling always becomes their id.
        unicode: The Unicode version that the vocabulary was found under, if that is known.
    """

    def __init__(
        self,
        pretokenizer: Pretokenizer,
        encoder: Encoder,
        special_tokens: Iterable[str] = (),
        ids: Sequence[int] | None = None,
        plain_tokens: Iterable[str] = (),
        unicode: str | None = None,
    ) -> None:
        self.pretokenizer, self.encoder, self.unicode = pretokenizer, encoder, unicode
        self.special_tokens, self.plain_tokens = tuple(special_tokens), tuple(plain_tokens)
        tokens = [*encoder.tokens, *map(str.encode, self.special_tokens)]
        self.has_given_ids = ids is not None
        self.ids = ids = ids or range(len(tokens))
        self.token_by_id = dict(zip(ids, tokens, strict=True))
        self.ordinary_ids = dict(zip(encoder.tokens, ids, strict=False))
        self.special_ids = dict(zip(self.special_tokens, ids[len(encoder.tokens) :], strict=True))

    @property
    def vocab_size(self) -> int:
        """The number of ids: bytes, learned tokens and special tokens. `len(tokenizer)` is the same."""
        return len(self.token_by_id)

    def __len__(self) -> int:
        return self.vocab_size

    def __repr__(self) -> str:
        return f"{type(self).__name__}(vocab_size={self.vocab_size}, pretokenizer={self.pretokenizer.name!r})"

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no cache, and may be under another release of `regex`."""
        return {name: value for name, value in vars(self).items() if name not in ("_word_ids", "unicode_warning")}

    @functools.cached_property
    def _word_ids(self) -> _WordIds:
        return _WordIds(self.encoder, self.ids)

    @functools.cached_property
    def unicode_warning(self) -> str | None:
        """What to tell a user whose `regex` may split a text otherwise than the run's did."""
        if self.pretokenizer.pattern is None or self.unicode is None or self.unicode == unicode_version():
            return None
        # The file of an encoder that merges has an ordinary pattern, which its reader's version of Unicode decides.
        or_else = "" if isinstance(self.encoder, PlainBpe) else ", or use its tokenizer.json, which depends on neither"
        return (
            f"this tokenizer was made under Unicode {self.unicode}, and the regex package here has Unicode "
            f"{unicode_version()}: text with characters on which they differ gets other ids. Install a release of "
            f"regex with the tokenizer's version{or_else}"
        )

    def segment(self, word: bytes) -> list[bytes]:
        """The tokens in which the encoder writes `word`, taken as one pretoken."""
        return self.encoder.segment(word)

    def encode(self, text: str | bytes, special: bool = True) -> list[int]:
        """The ids of `text`, with no BOS or EOS added. Unless `special`, a special token's spelling stays text."""
        if isinstance(text, bytes | bytearray):
            text = bytes_text(text)
        elif not isinstance(text, str):
            raise InputError(f"encode takes str or bytes, not {type(text).__name__}; for many texts, use encode_batch")
        if self.unicode_warning:
            warnings.warn(self.unicode_warning, UnicodeWarning, stacklevel=2)
        ids: list[int] = []
        for index, part in enumerate(split_at_specials(text, self.special_tokens if special else self.plain_tokens)):
            if index % 2:
                ids.append(self.special_ids[part])
            else:
                ids += itertools.chain.from_iterable(self.ids_in_parts(part))
        return ids

    def ids_in_parts(self, text: str) -> Iterator[Iterable[int]]:
        """The ids of a text from which the special tokens have been cut."""
        parts = self.pretokenizer.split_in_batches(text)
        return (itertools.chain.from_iterable(map(self._word_ids.__getitem__, words)) for words in parts)

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        """Exactly the bytes that were encoded."""
        try:
            return b"".join(map(self.token_by_id.__getitem__, ids.tolist() if hasattr(ids, "tolist") else ids))
        except KeyError as error:
            shown = int(error.args[0]) if isinstance(error.args[0], numbers.Integral) else repr(error.args[0])
            raise InputError(f"{shown} is not a token id: ids run from 0 to {self.vocab_size - 1}") from None

    def decode(self, ids: Iterable[int]) -> str:
        """The text, with U+FFFD for bytes that are not UTF-8. `decode_bytes` keeps those."""
        return self.decode_bytes(ids).decode("utf-8", "replace")

    def encode_batch(self, texts: Iterable[str | bytes], special: bool = True) -> list[list[int]]:
        """`encode` for each text."""
        if isinstance(texts, str | bytes):
            raise InputError("encode_batch takes a list of texts; for one text, use encode")
        return [self.encode(text, special) for text in texts]

    def decode_batch(self, batch: Iterable[Iterable[int]]) -> list[str]:
        """`decode` for each list of ids."""
        return [self.decode(ids) for ids in batch]
