"""A vocabulary and a pretokenizer, as a fewest-tokens encoder."""

import functools
import itertools
import numbers
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError, warn
from mintok.text.decoding import Reading, bytes_text, text_bytes
from mintok.text.listing import PathName, path_names
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer, unicode_version
from mintok.text.specials import checked_special_tokens, split_at_specials
from mintok.tokenizer.alphabet import SINGLE_BYTES
from mintok.tokenizer.lineage import Lineage
from mintok.tokenizer.roles import Roles
from mintok.tokenizer.saved import load_folder, save_folder
from mintok.tokenizer.segmenter import Segmenter

if TYPE_CHECKING:
    from mintok.tokenizer.packing import Packed

# A longer text is split a part at a time, since a list of its pretokens takes ten times its memory.
_CACHED_WORDS = 200_000
_LONGEST_CACHED_WORD = 256


class _WordIds(dict[str, list[int]]):
    """The ids of each pretoken, worked out on first sight."""

    def __init__(self, segmenter: Segmenter, token_ids: Sequence[int]) -> None:
        self._segmenter, self._token_ids = segmenter, token_ids

    def __missing__(self, word: str) -> list[int]:
        ids = [self._token_ids[token] for token in self._segmenter.ids(text_bytes(word))]
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED_WORD:
            self[word] = ids
        return ids


class Tokenizer:
    """Writes each pretoken with the fewest tokens, and gives any bytes back unchanged.

    Ids 0 to 255 are the bytes. The learned tokens follow in sorted order, then the special tokens. One that extends
    or prunes a base has its ids from that base instead.

    Args:
        vocabulary: The learned tokens.
        pretokenizer: The name of a preset, or a `Pretokenizer`.
        special_tokens: Strings that are cut out of a text first, in the order of their ids.
        bos: The token that begins a document. Like `eos` and `pad`, it becomes a special token if it is none yet.
        eos: The token that ends a document.
        pad: The token that pads a batch.
        chat_template: A Jinja template for the export.
        unicode: The Unicode version that the vocabulary was found under, if that is known.
        lineage: What it has from a base. `solve` sets this.
        reading: How its run read the text, which is how `pack` reads. `solve` sets this too.
    """

    def __init__(
        self,
        vocabulary: Iterable[bytes],
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        special_tokens: Iterable[str] = (),
        *,
        bos: str | None = None,
        eos: str | None = None,
        pad: str | None = None,
        chat_template: str | None = None,
        unicode: str | None = None,
        lineage: Lineage | None = None,
        reading: Reading | None = None,
    ) -> None:
        given = list(vocabulary)
        if not all(isinstance(token, bytes) and token for token in given):
            raise InputError("each token of `vocabulary` must be a bytes object that is not empty")
        self.vocabulary = tuple(sorted({token for token in given if len(token) > 1}))
        self.pretokenizer = Pretokenizer.choose(pretokenizer)
        roles = Roles(bos, eos, pad, chat_template)
        self.special_tokens = checked_special_tokens([*checked_special_tokens(special_tokens), *roles.tokens])
        self.bos, self.eos, self.pad, self.chat_template, self.unicode = bos, eos, pad, chat_template, unicode
        self.lineage = lineage
        # How a count table was saved says nothing of a text.
        self.reading = Reading() if reading is None or reading.counts else reading
        if lineage:
            lineage.check(self.vocabulary, self.special_tokens)
        self._in_own_order = [*SINGLE_BYTES, *self.vocabulary, *(token.encode() for token in self.special_tokens)]
        self.ids: Sequence[int] = lineage.ids if lineage else range(len(self._in_own_order))
        self.special_ids = dict(zip(self.special_tokens, self.ids[256 + len(self.vocabulary) :], strict=True))
        self._tokens = dict(zip(self.ids, self._in_own_order, strict=True))

    @property
    def vocab_size(self) -> int:
        """The number of ids: bytes, learned tokens and special tokens. `len(tokenizer)` is the same."""
        return len(self._tokens)

    def __len__(self) -> int:
        return self.vocab_size

    @property
    def roles(self) -> Roles:
        return Roles(self.bos, self.eos, self.pad, self.chat_template)

    @property
    def plain_tokens(self) -> tuple[str, ...]:
        """The special tokens that a base added as ordinary text. Their spelling always becomes their id."""
        return self.lineage.plain_tokens if self.lineage else ()

    def __repr__(self) -> str:
        return f"Tokenizer(vocab_size={self.vocab_size}, pretokenizer={self.pretokenizer.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        settings: dict[str, Any] = vars(self.roles) | {
            name: getattr(self, name) for name in ("unicode", "lineage", "reading")
        }
        return functools.partial(type(self), **settings), (self.vocabulary, self.pretokenizer, self.special_tokens)

    @functools.cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self.vocabulary, self.lineage.scores if self.lineage else None)

    @functools.cached_property
    def _word_ids(self) -> _WordIds:
        return _WordIds(self.segmenter, self.ids)

    @functools.cached_property
    def unicode_warning(self) -> str | None:
        """What to tell a user whose `regex` may split a text otherwise than the run's did."""
        if self.pretokenizer.pattern is None or self.unicode is None or self.unicode == unicode_version():
            return None
        return (
            f"this tokenizer was made under Unicode {self.unicode}, and the regex package here has Unicode "
            f"{unicode_version()}: text with characters on which they differ gets other ids. Install a release of "
            "regex with the tokenizer's version, or use its tokenizer.json, which depends on neither"
        )

    def segment(self, word: bytes) -> list[bytes]:
        """The fewest tokens that spell `word`, taken as one pretoken."""
        return [self._in_own_order[token] for token in self.segmenter.ids(word)]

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

    def pack(
        self,
        paths: PathName | Iterable[PathName],
        out: PathName,
        *,
        encoding: str | None = None,
        raw: bool | None = None,
        field: str | None = None,
        format: str | None = None,
        special: bool = True,
        force: bool = False,
        threads: int = 1,
        progress: bool = False,
    ) -> "Packed":
        """Write the ids of every document, each followed by the EOS token if there is one, to a .bin or .npy file.

        Args:
            paths: The inputs. They, `encoding`, `raw`, `field` and `format` are as for `Corpus.from_files`. Those
                four are by default as they were in the tokenizer's run.
            out: The file. It holds little-endian uint16, or uint32 past 65,536 tokens.
            special: In a plain text file, a special token's spelling is that token. In a record it never is.
            force: Replace a file that is there.
            threads: How many encode at once. The file is the same for any number.
            progress: Whether to show progress on standard error.

        Returns:
            The numbers of `documents` and `tokens`, the `dtype`, the `eos_id`, `notes` on the input, and
            `special_as_text`: how often a record spells a special token.
        """
        from mintok.tokenizer.packing import pack

        if self.unicode_warning:
            warnings.warn(self.unicode_warning, UnicodeWarning, stacklevel=2)
        own = self.reading
        if encoding is None and raw is None:
            encoding, raw = own.encoding, own.raw
        reading = Reading.choose(
            encoding, bool(raw), False, own.field if field is None else field, format or own.format
        )
        return pack(self, path_names(paths), Path(out), reading, special, force, threads, progress)

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        """Exactly the bytes that were encoded."""
        try:
            return b"".join(map(self._tokens.__getitem__, ids.tolist() if hasattr(ids, "tolist") else ids))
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

    def save(self, directory: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Write tokenizer.json and tokenizer_config.json for Hugging Face's libraries, and return any warnings.

        One that extends or prunes a base also writes new_tokens.json or id_map.json. The files hold nothing of the text
        but the tokens. Another tokenizer in the folder stays, unless `force`; that also removes its run.
        """
        found = save_folder(self, Path(directory), force)
        warn(found)
        return found

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> "Tokenizer":
        """Open a run's folder, or a folder that `save` wrote.

        One that `transformers` has changed is refused. Given a run's result.json, this opens the tokenizer as it
        was solved, whatever has become of the other files.
        """
        return load_folder(cls, Path(directory))
