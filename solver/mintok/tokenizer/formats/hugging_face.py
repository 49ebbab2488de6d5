"""A tokenizer.json, or a vocab.json with its merges, in Hugging Face's tokenizers library."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import tokenizers

from mintok.errors import InputError
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.tokenizer.alphabet import spell, unspell
from mintok.tokenizer.formats import hugging_face_steps as steps
from mintok.tokenizer.formats import pieces
from mintok.tokenizer.formats.hugging_face_model import Model, reveal_dropping
from mintok.tokenizer.formats.imported import ADDS_SPACE, ByteLevel, Imported, NoClaim, Span, Written, split_by_pattern

_DROPPED = "characters or bytes that it drops, having no token for them"
_REPLACEMENT = "\ufffd"
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _Recorder:
    """A last pre-tokenizer step. It keeps what the library is about to hand to its model, and ends the call there.

    No other call shows the words together with the added tokens. The model then sees each distinct word only once.
    """

    def __init__(self) -> None:
        self._splits: list[tuple[str, Any, Any]] | None = None

    def pre_tokenize(self, text: Any) -> None:
        self._splits = text.get_splits("normalized", "byte")
        raise StopIteration

    def splits(self, tokenizer: tokenizers.Tokenizer, text: str) -> list[tuple[str, Any, Any]]:
        """Each word or added token, its offsets, and for an added token its Token in a list."""
        try:
            tokenizer.encode(text, add_special_tokens=False)
        except BaseException as error:  # a panic in Rust is no Exception
            # The library passes on only the message of what is raised in a step.
            if isinstance(error, KeyboardInterrupt) or str(error).startswith("KeyboardInterrupt"):
                raise KeyboardInterrupt from None
            if self._splits is None:
                raise InputError(f"the tokenizers library failed on this text: {error}") from error
        splits, self._splits = self._splits or [], None
        return splits


class _LibraryTokenizer(Imported):
    library = f"tokenizers {tokenizers.__version__}"
    _model: Model

    def write(self, span: Span) -> Written:
        assert isinstance(span, str | tuple)
        return self._model.written(span if isinstance(span, tuple) else self._ids(span))

    def _ids(self, text: str) -> list[int]:
        try:
            return self._model.ids(text)
        except Exception as error:
            raise NoClaim(f"{self.name} cannot write {text[:40]!r}: its library says: {error}") from error


class TokenizerJson(_LibraryTokenizer):
    """A span is a word as the library spells it; or its ids, where there is no pre-tokenizer to make words."""

    def __init__(self, content: str, recorded: Pretokenizer | None = None) -> None:
        """`recorded` is the pattern that a file of mintok's own was exported with."""
        with _loading():
            self._tokenizer = tokenizers.Tokenizer.from_str(content)
            # As the library writes it, the file has every default, and the present form of each older one.
            data = json.loads(self._tokenizer.to_str())
            if reveal_dropping(data["model"]):
                self._tokenizer, self.unknown_means = tokenizers.Tokenizer.from_str(json.dumps(data)), _DROPPED
        normalisers = steps.flattened(data["normalizer"], "normalizers")
        splitters = steps.flattened(data["pre_tokenizer"], "pretokenizers")
        self._data, self._normalisers, self._splitters = data, normalisers, splitters
        self.kind = f"Hugging Face {data['model']['type']}"
        self.steps = tuple(step["type"] for step in normalisers + splitters)
        self._is_byte_level = "ByteLevel" in self.steps
        self._has_dropout = bool(data["model"].get("dropout"))
        self._writes_any_stretch = data["model"]["type"] in ("BPE", "Unigram")
        self._model = Model(self._tokenizer.model, data["model"], self._is_byte_level)

        added = self._tokenizer.get_added_tokens_decoder()
        self.special_tokens = checked_special_tokens(added[number].content for number in sorted(added))
        indices = {token: index for index, token in enumerate(self.special_tokens)}
        self._special_by_id = {number: indices[token.content] for number, token in added.items()}
        self.places, self.learned_slots, self.vocab_size = self._model.vocabulary(self.special_tokens)

        splitters = [step for step in splitters if step["type"] != "ByteLevel" or step["use_regex"]]
        is_exported = any(step["type"] == "ByteLevel" for step in normalisers)
        self._lacks_pattern = self._is_byte_level and not splitters and not is_exported
        if self._is_byte_level and not self._lacks_pattern:
            self.pretokenizer = recorded or steps.likely_pattern(splitters, is_exported)
        self._recorder = _Recorder()
        self._cuts: pieces.WhiteSpaceCuts | None = None

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        if self._has_dropout:
            raise NoClaim(f"no gap can be claimed for {self.name}: it drops merges at random (dropout)")
        if self._lacks_pattern:
            self.take_pattern(pretokenizer)
            self.steps += ("the given pattern",)
        super().complete(pretokenizer, special_tokens)
        own, last = self._tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.PreTokenizer.custom(self._recorder)
        splits_at_spaces = (
            own is not None and len(own.pre_tokenize_str("a▁b▁c" if self._marks_spaces() else "a b c")) > 1
        )
        if self._writes_any_stretch and not (self._is_byte_level or splits_at_spaces or self._model.has_marks):
            self._cuts = pieces.WhiteSpaceCuts(self._model.token_table())
            self.steps += (pieces.STEP,)
        self._tokenizer.pre_tokenizer = last if own is None else tokenizers.pre_tokenizers.Sequence([own, last])

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        if not self._is_byte_level:
            return super().byte_level(pretokenizer)
        added = self._data["added_tokens"]
        if self._has_dropout:
            raise NoClaim("it drops merges at random (dropout)")
        if any(step.get("add_prefix_space") for step in self._splitters):
            raise NoClaim(ADDS_SPACE)
        if others := [step["type"] for step in self._normalisers if step["type"] not in ("NFC", "ByteLevel")]:
            raise NoClaim(f"it normalises text ({', '.join(others)}), and mintok's tokenizers never change a text")
        if whole := [token["content"] for token in added if token["single_word"]]:
            raise NoClaim(f"it takes {whole[0]!r} only as a whole word (single_word), which mintok's tokenizers cannot")
        parts = self._model.byte_level(self._probed_pattern(pretokenizer))
        return parts.with_added({token["content"]: token["id"] for token in added})._replace(
            plain_tokens=tuple(token["content"] for token in added if not token["special"]),
            notes=tuple(steps.text_changes(self._data)),
        )

    def _probed_pattern(self, given: Pretokenizer | None) -> Pretokenizer:
        """Our pattern for its steps. The two libraries' regex engines differ, so it is tried on awkward texts."""
        if self._lacks_pattern:
            return self.take_pattern(given)
        ours, normaliser = self.pretokenizer or steps.joined_pattern(self._splitters), self._tokenizer.normalizer
        if ours is None:
            raise NoClaim(f"mintok has no one pattern that splits text as its steps do ({', '.join(self.steps)})")
        for text in steps.probes() if self._splitters else ():
            theirs = self._tokenizer.pre_tokenizer.pre_tokenize_str(
                normaliser.normalize_str(text) if normaliser else text
            )
            if [word for word, _ in theirs] != [spell(word.encode()) for word in ours.split(text)]:
                raise NoClaim(
                    f"its steps ({', '.join(self.steps)}) split {text!r} otherwise than its pattern in mintok"
                )
        return ours

    def _marks_spaces(self) -> bool:
        normaliser = self._tokenizer.normalizer
        return normaliser is not None and " " not in normaliser.normalize_str("a b")

    def split(self, text: str) -> list[Span]:
        if _NOT_UTF8.search(text):
            return self._split_raw(text)
        splits = self._recorder.splits(self._tokenizer, text)
        spans: list[Span] = [self._special_by_id[added[0].id] if added else word for word, _, added in splits]
        if self._cuts is None and not self._lacks_pattern:
            return spans
        return [part for span in spans for part in (self._words(span) if isinstance(span, str) else [span])]

    def _words(self, stretch: str) -> Iterable[Span]:
        if self._cuts is not None:
            return self._cuts.words(self._ids(stretch))
        assert self.pretokenizer is not None
        return (spell(text_bytes(word)) for word in self.pretokenizer.split(bytes_text(unspell(stretch) or b"")))

    def _split_raw(self, text: str) -> list[Span]:
        """The library takes only Unicode. U+FFFD, which is no letter, digit or space, holds each stray byte's place."""
        if not self._is_byte_level:
            raise NoClaim(f"{self.name} takes only Unicode, and this text has bytes that are not UTF-8")
        held = iter(re.findall(f"{_NOT_UTF8.pattern}|{_REPLACEMENT}", text))
        holder = re.compile(spell(_REPLACEMENT.encode()))
        spans = [
            holder.sub(lambda _: spell(text_bytes(next(held, ""))), span) if isinstance(span, str) else span
            for span in self.split(_NOT_UTF8.sub(_REPLACEMENT, text))
        ]
        if next(held, None):
            raise NoClaim(f"{self.name} drops or rewrites the bytes of this text that are not UTF-8")
        return spans

    def span_of(self, word: bytes) -> Span:
        if not self._is_byte_level:
            return super().span_of(word)
        if "".join(map(str, self.split(bytes_text(word)))) != spell(word):
            raise NoClaim(
                f"{self.name} ({', '.join(self.steps)}) changes {bytes_text(word)[:40]!r}, so it needs running text, "
                "and these are counts"
            )
        return spell(word)


class VocabularyAndMerges(_LibraryTokenizer):
    """GPT-2's two files. They have no pattern, so mintok splits the text, and the library writes each word."""

    kind = "BPE"
    splits_by_pretokenizer = True
    unknown_means = _DROPPED

    def __init__(self, vocabulary: dict[str, int], merges: str) -> None:
        lines = re.split(r"[\r\n]+", merges)
        pairs: list[Any] = [tuple(line.split(" ")) for line in lines if line and not line.startswith("#version")]
        if any(pair[-1].endswith("</w>") and pair[-1] != "</w>" for pair in pairs[:100]):
            raise NoClaim(
                "it marks the ends of words with </w>, so these files do not describe it: give its tokenizer.json"
            )
        for number, pair in enumerate(pairs, 1):
            if len(pair) != 2 or any(entry not in vocabulary for entry in (*pair, "".join(pair))):
                raise ValueError(
                    f"merge {number}, {' '.join(pair)[:40]!r}, does not join two of its tokens into a third"
                )
        settings: dict[str, Any] = {"type": "BPE", "vocab": vocabulary, "merges": pairs, "unk_token": None}
        reveal_dropping(settings)
        with _loading():
            model = tokenizers.models.BPE(vocabulary, pairs, unk_token=settings["unk_token"])
        self._model = Model(model, settings, is_byte_level=True)
        self.places, self.learned_slots, self.vocab_size = self._model.vocabulary(())

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        self.take_pattern(pretokenizer)
        self.special_tokens = checked_special_tokens(special_tokens)
        self.places, self.learned_slots, self.vocab_size = self._model.vocabulary(self.special_tokens)

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        return self._model.byte_level(self.take_pattern(pretokenizer))._replace(lists_added=False)

    def split(self, text: str) -> list[Span]:
        assert self.pretokenizer is not None
        return split_by_pattern(text, self.pretokenizer, self.special_tokens)

    def write(self, span: Span) -> Written:
        assert isinstance(span, str)
        return super().write(spell(text_bytes(span)))

    def span_of(self, word: bytes) -> Span:
        return bytes_text(word)


@contextlib.contextmanager
def _loading() -> Iterator[None]:
    if not tokenizers.__version__.startswith("0."):
        raise InputError(f"tokenizers {tokenizers.__version__} is installed: run pip install 'tokenizers>=0.22,<1'")
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # the library raises plain Exceptions, and a panic in Rust is not even that
        raise ValueError(f"tokenizers cannot load it ({error})") from error
