"""A vocabulary and a pretokenizer, as a fewest-tokens encoder."""

import contextlib
import functools
import itertools
import json
import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError
from mintok.files import make_folder, read_json_object, write_atomically
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer
from mintok.text.specials import checked_special_tokens, split_at_specials
from mintok.tokenizer.segmenter import Segmenter

if TYPE_CHECKING:
    from mintok.tokenizer.bulk import BulkEncoder

FORMAT_VERSION = 1
# A shorter text gains little from NumPy, and would wait for it to load.
_LEAST_BULK_CHARACTERS = 250_000
_CACHED_WORDS = 200_000
_LONGEST_CACHED_WORD = 256


class _WordIds(dict[str, list[int]]):
    """The ids of each pretoken, worked out on first sight."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter = segmenter

    def __missing__(self, word: str) -> list[int]:
        ids = self.segmenter.ids(text_bytes(word))
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED_WORD:
            self[word] = ids
        return ids


class Tokenizer:
    """Writes each pretoken with the fewest tokens, and gives any bytes back unchanged.

    Ids 0 to 255 are the bytes. The learned tokens follow in sorted order, then the special tokens as given.
    """

    def __init__(
        self,
        vocabulary: Iterable[bytes],
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        special_tokens: Iterable[str] = (),
    ) -> None:
        given = list(vocabulary)
        if not all(isinstance(token, bytes) and token for token in given):
            raise InputError("each token of a vocabulary must be a bytes object that is not empty")
        self.vocabulary = tuple(sorted({token for token in given if len(token) > 1}))
        self.pretokenizer = Pretokenizer.choose(pretokenizer)
        self.special_tokens = checked_special_tokens(special_tokens)
        ordinary = [*(bytes([byte]) for byte in range(256)), *self.vocabulary]
        self._special_ids = {token: token_id for token_id, token in enumerate(self.special_tokens, len(ordinary))}
        self._tokens = dict(enumerate([*ordinary, *(token.encode() for token in self.special_tokens)]))

    @property
    def vocab_size(self) -> int:
        """The number of ids: bytes, learned tokens and special tokens."""
        return len(self._tokens)

    def __repr__(self) -> str:
        return f"Tokenizer(vocab_size={self.vocab_size}, pretokenizer={self.pretokenizer.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocabulary, self.pretokenizer, self.special_tokens)

    @functools.cached_property
    def _word_ids(self) -> _WordIds:
        return _WordIds(Segmenter(self.vocabulary))

    @functools.cached_property
    def _bulk(self) -> "BulkEncoder":
        from mintok.tokenizer.bulk import BulkEncoder

        return BulkEncoder(self.vocabulary, self.pretokenizer)

    def segment(self, word: bytes) -> list[bytes]:
        """The fewest tokens that spell `word`, taken as one pretoken."""
        return [self._tokens[token] for token in self._word_ids.segmenter.ids(word)]

    def encode(self, text: str | bytes) -> list[int]:
        if isinstance(text, bytes | bytearray):
            text = bytes_text(text)
        elif not isinstance(text, str):
            raise InputError(f"encode takes str or bytes, not {type(text).__name__}; for many texts, use encode_batch")
        ids: list[int] = []
        for index, part in enumerate(split_at_specials(text, self.special_tokens)):
            if index % 2:
                ids.append(self._special_ids[part])
            elif len(part) >= _LEAST_BULK_CHARACTERS and self.pretokenizer.is_preset_pattern:
                ids += self._bulk.encode(part, self._encode_word_by_word)
            else:
                ids += self._encode_word_by_word(part)
        return ids

    def _encode_word_by_word(self, text: str) -> Iterable[int]:
        return itertools.chain.from_iterable(map(self._word_ids.__getitem__, self.pretokenizer.split(text)))

    def decode_bytes(self, ids: Iterable[int]) -> bytes:
        try:
            return b"".join(map(self._tokens.__getitem__, ids.tolist() if hasattr(ids, "tolist") else ids))
        except KeyError as error:
            shown = int(error.args[0]) if isinstance(error.args[0], numbers.Integral) else repr(error.args[0])
            raise InputError(f"{shown} is not a token id: ids run from 0 to {self.vocab_size - 1}") from None

    def decode(self, ids: Iterable[int]) -> str:
        """The text, with U+FFFD for bytes that are not UTF-8. `decode_bytes` keeps those."""
        return self.decode_bytes(ids).decode("utf-8", "replace")

    def encode_batch(self, texts: Iterable[str | bytes]) -> list[list[int]]:
        if isinstance(texts, str | bytes):
            raise InputError("encode_batch takes a list of texts; for one text, use encode")
        return [self.encode(text) for text in texts]

    def decode_batch(self, batch: Iterable[Iterable[int]]) -> list[str]:
        return [self.decode(ids) for ids in batch]

    def save(self, directory: str | os.PathLike[str]) -> list[str]:
        """Write tokenizer.json and tokenizer_config.json for Hugging Face's libraries, and return any warnings."""
        from mintok.tokenizer import export

        folder = make_folder(Path(directory))
        scope = {
            "pretokenizer": self.pretokenizer.name,
            "pattern": self.pretokenizer.pattern,
            "special_tokens": list(self.special_tokens),
        }
        vocabulary_hex = [token.hex() for token in self.vocabulary]
        # tokenizer.json has the pattern only in a rewritten form, so `load` needs a record of its own.
        config = {"mintok": {"format_version": FORMAT_VERSION, "scope": scope, "vocabulary_hex": vocabulary_hex}}
        warnings = []
        try:
            exported = export.tokenizer_json(self.vocabulary, self.pretokenizer, self.special_tokens)
        except export.NotExportable as reason:
            warnings.append(
                f"tokenizer.json was not written, since Hugging Face's libraries would not reproduce this tokenizer: "
                f"{reason}. mintok encode and mintok.Tokenizer.load still read the folder"
            )
            with contextlib.suppress(OSError):
                (folder / "tokenizer.json").unlink()
        else:
            write_atomically(folder / "tokenizer.json", json.dumps(exported, ensure_ascii=False) + "\n")
            config = export.TRANSFORMERS_CONFIG | config
        write_atomically(folder / "tokenizer_config.json", json.dumps(config, indent=1) + "\n")
        return warnings

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> "Tokenizer":
        """Open a run's folder, or a folder that `save` wrote."""
        path, record = find_record(Path(directory))
        if record is None:
            raise InputError(f"{directory} is not the folder of a mintok run or tokenizer: it has no result.json")
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{path} has format_version {record.get('format_version')!r}, and this mintok reads {FORMAT_VERSION}"
            )
        try:
            scope = record["scope"]
            pretokenizer = Pretokenizer.choose("none", scope["pattern"])
            return cls(map(bytes.fromhex, record["vocabulary_hex"]), pretokenizer, scope["special_tokens"])
        except KeyError as error:
            raise InputError(f"{path} is damaged: it has no {error}") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {error}") from error


def find_record(path: Path) -> tuple[Path, dict[str, Any] | None]:
    """The file and the record that describe a mintok tokenizer at `path`, a folder or one of a run's files."""
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file or folder")
    is_run_file = path.name in ("result.json", "tokenizer.json", "tokenizer_config.json")
    folder = path.parent if is_run_file else path
    if os.path.isfile(result := folder / "result.json"):
        return result, read_json_object(result)
    if os.path.isfile(config := folder / "tokenizer_config.json"):
        record = read_json_object(config).get("mintok")
        return config, record if isinstance(record, dict) else None
    return path, None
