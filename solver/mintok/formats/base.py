"""The tokenizer that a run extends or prunes, and the making of the new tokenizer from it."""

import dataclasses
import functools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mintok.errors import InputError
from mintok.formats.byte_pattern import NotExportable
from mintok.formats.export import tokenizer_json
from mintok.formats.imported import ByteLevel, NoClaim
from mintok.formats.importing import TokenizerSource, load_byte_level
from mintok.formats.keeping import keeping_model, require_added_tokens_apart, without_model
from mintok.formats.layout import named_tokens, with_merges_for
from mintok.formats.lineage import BONUS_PER_BYTE, EXTEND, PRUNE, Lineage
from mintok.formats.roles import Roles, with_special_tokens
from mintok.formats.saved import Tokenizer
from mintok.formats.transformers_config import templates_of
from mintok.text.alphabet import unspell
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.text.steps import Stepped, with_steps
from mintok.tokenizer.encoders import FEWEST, MANY_BYTES, SINGLE_BYTES, Encoder, PlainBpe, end_to_end

# Each unused id becomes a special token, which every text is searched for.
MOST_UNUSED_IDS = 4096


@dataclass(frozen=True, eq=False)
class Base:
    """A byte-level tokenizer to extend or prune. `Base.load` opens one.

    Count the text with its `pretokenizer` and `special_tokens`, then give it to `solve` as `extend` or `prune`.
    """

    name: str
    sha256: str = field(repr=False)
    parts: ByteLevel = field(repr=False)
    mode: str | None = None
    is_under_fewest: bool = field(default=False, repr=False)

    @classmethod
    def load(
        cls,
        tokenizer: "TokenizerSource | Base",
        pretokenizer: str | Pretokenizer | None = None,
        special_tokens: Iterable[str] = (),
    ) -> "Base":
        """Open a tokenizer as a base.

        Args:
            tokenizer: A path, hf:OWNER/NAME or a `Tokenizer`.
            pretokenizer: How it splits text, if its format does not say: a tiktoken file, or vocab.json.
            special_tokens: Its special tokens, in the order of their ids, for the same formats.

        Raises:
            InputError: If it cannot be read, or mintok cannot split and write text as it does.
        """
        if isinstance(tokenizer, Base):
            return tokenizer
        given = None if pretokenizer is None else Pretokenizer.choose(pretokenizer)
        try:
            imported, parts = load_byte_level(tokenizer, given, checked_special_tokens(special_tokens))
            if (unused := parts.size - len(parts.ordinary) - len(parts.added)) > MOST_UNUSED_IDS:
                raise NoClaim(f"{unused:,} of its ids have no token, and the limit is {MOST_UNUSED_IDS:,}")
            parts = keeping_model(parts)
        except NoClaim as error:
            raise InputError(f"cannot extend or prune {tokenizer}: {error}") from error
        base = cls(imported.name, imported.sha256, parts)
        base._require_split(given or base.pretokenizer)
        return base

    @classmethod
    def choose(
        cls,
        extend: "TokenizerSource | Base | None",
        prune: "TokenizerSource | Base | None",
        pretokenizer: str | Pretokenizer | None = None,
        special_tokens: Iterable[str] = (),
    ) -> "Base | None":
        """The base that a run's arguments name, with its mode."""
        if extend is not None and prune is not None:
            raise InputError("give `extend` or `prune`, not both: prune in one run, and extend its folder in the next")
        for mode, tokenizer in ((EXTEND, extend), (PRUNE, prune)):
            if tokenizer is not None:
                base = cls.load(tokenizer, pretokenizer, special_tokens)
                return base if base.mode == mode else dataclasses.replace(base, mode=mode)
        return None

    def under(self, encoder: str) -> "Base":
        """The base for a run under this encoder. Under "fewest", a text is taken as it is, with no normaliser."""
        keeps_model = "model" in self.parts.layout
        try:
            if encoder == FEWEST and not self.is_under_fewest:
                parts = without_model(self.parts) if keeps_model else self.parts
                return dataclasses.replace(self, parts=parts, is_under_fewest=True)
            if keeps_model:
                require_added_tokens_apart(self.parts)
        except NoClaim as error:
            raise InputError(f'cannot extend or prune {self.name} under `encoder="{encoder}"`: {error}') from error
        return self

    def as_stored(self, special_tokens: Collection[str]) -> "Base":
        """The base of a stored run with these special tokens. Release 0.1 missed those that only a config names."""
        parts = self.parts
        if not (missed := parts.implied.keys() - set(special_tokens)):
            return self
        ordinary = parts.ordinary | {token.encode(): parts.added[token] for token in missed if parts.implied[token]}
        added = {token: token_id for token, token_id in parts.added.items() if token not in missed}
        size = 1 + max(*ordinary.values(), *added.values())
        return dataclasses.replace(self, parts=parts._replace(ordinary=ordinary, added=added, size=size, implied={}))

    @property
    def vocab_size(self) -> int:
        """Its highest id, plus one."""
        return self.parts.size

    @functools.cached_property
    def pretokenizer(self) -> Pretokenizer:
        """How it normalises and splits text."""
        layout, own = self.parts.layout, self.parts.pretokenizer
        split = with_steps(layout, own) if "model" in layout else own
        return dataclasses.replace(split, origin=(self.name, self.sha256)) if isinstance(split, Stepped) else split

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """Its special and added tokens, by id."""
        return tuple(sorted(self._special_ids, key=self._special_ids.__getitem__))

    @functools.cached_property
    def learned(self) -> tuple[bytes, ...]:
        """Its tokens of two bytes or more, sorted."""
        return tuple(sorted(token for token in self.parts.ordinary if len(token) > 1))

    @functools.cached_property
    def encoder(self) -> Encoder:
        """Its own way of writing a pretoken, with any byte that it lacks as a token."""
        return self.parts.encoder(self.learned)

    @property
    def encoder_name(self) -> str:
        """The encoder that a run on it has by default."""
        return self.parts.ranked(()).name if self.parts.ranked else FEWEST

    @functools.cached_property
    def ranked(self) -> PlainBpe | None:
        """`encoder` as a list in rank order, with the tokens that no merge reaches last. None unless it merges."""
        return self.parts.ranked(self.learned) if self.parts.ranked else None

    @functools.cached_property
    def template_tokens(self) -> frozenset[bytes]:
        """The learned tokens in which it writes the fixed text of its chat templates, or which it adds to a text."""
        parts = self.parts
        templates = {parts.roles.chat_template, *templates_of(parts.config).values()}
        templates |= {text for name, text in parts.files.items() if name.endswith(".jinja")}
        tokens = {unspell(token) or b"" for token, _, _ in named_tokens(parts.layout)}
        for template in filter(None, templates):
            from mintok.formats.chat_templates import fixed_texts

            texts = Corpus.from_iterator(
                fixed_texts(template), pretokenizer=self.pretokenizer, special_tokens=self.special_tokens, raw=True
            )
            tokens.update(*map(self.encoder.segment, texts.words))
        return frozenset(tokens).intersection(self.learned)

    @property
    def notes(self) -> list[str]:
        """Where the new tokenizer will behave otherwise than a user of this one may expect."""
        notes = list(self.parts.notes)
        if lacking := self._lacking_bytes:
            notes.append(f"lacks {len(lacking)} of the 256 single bytes. They get new ids, and count in `vocab_size`")
        if unused := len(self._special_ids) - len(self.parts.added):
            notes.append(f"has no token for {unused:,} of its ids. Special tokens named <|unused_ID|> hold them")
        try:
            if "model" not in self.parts.layout:
                encoder = FEWEST if self.is_under_fewest else self.encoder_name
                tokenizer_json(Tokenizer((), self.pretokenizer, self.special_tokens, encoder=encoder))
        except NotExportable as reason:
            notes.append(f"will give no tokenizer.json, since Hugging Face's libraries would differ: {reason}")
        return [f"{self.name} {note}" for note in notes]

    @functools.cached_property
    def _special_ids(self) -> dict[str, int]:
        """An extension holds each unused id with a special token, since a model may have a use for it."""
        if self.mode != EXTEND:
            return self.parts.added
        unused = set(range(self.vocab_size)).difference(self.parts.ordinary.values(), self.parts.added.values())
        return self.parts.added | {f"<|unused_{token_id}|>": token_id for token_id in unused}

    @property
    def _lacking_bytes(self) -> list[bytes]:
        return [byte for byte in SINGLE_BYTES if byte not in self.parts.ordinary]

    def least_size(self, special_tokens: Iterable[str] = ()) -> int:
        """That of an extension with these special tokens, and no new learned one."""
        return self.vocab_size + len(self._lacking_bytes) + len(set(special_tokens).difference(self._special_ids))

    def check_size(self, vocab_size: int, special_tokens: Iterable[str] = ()) -> None:
        """Refuse a size that cannot hold an extension with these special tokens."""
        new = self.least_size(special_tokens) - self.vocab_size
        if self.mode == EXTEND and isinstance(vocab_size, int) and vocab_size < self.vocab_size + new:
            besides = f", and needs {new:,} more for single bytes and new special tokens" if new else ""
            raise InputError(
                f"with `extend`, `vocab_size` is the new total. {self.name} has {self.vocab_size:,} ids{besides}, "
                f"so it must be at least {self.vocab_size + new:,}, not {vocab_size:,}"
            )

    def adopt(self, corpus: Corpus) -> Corpus:
        """The corpus with this tokenizer's special tokens, if it was split as this tokenizer splits."""
        self._require_split(corpus.pretokenizer)
        self._require_not_ordinary(corpus.special_tokens)
        return with_special_tokens(corpus.as_split_by(self.pretokenizer), self.special_tokens)

    def roles_under(self, given: Roles) -> Roles:
        """The given roles, and its own for the rest."""
        self._require_not_ordinary(given.tokens)
        return given.over(self.parts.roles)

    def _require_split(self, used: Pretokenizer) -> None:
        own = self.pretokenizer
        if (used.name, used.pattern) != (own.name, own.pattern):
            argument = f"`pattern` {own.pattern}" if own.name == "custom" else f'`pretokenizer="{own.name}"`'
            advice = f"count the text with {argument}"
            if isinstance(own, Stepped) and own.pattern is None:
                advice = "give the text itself and no pattern. In Python, count it with base.pretokenizer"
            raise InputError(
                f"{self.name} has its own pretokenizer, and the text must be split by that one, not by {used.name}: "
                + advice
            )

    def _require_not_ordinary(self, special_tokens: Iterable[str]) -> None:
        for token in special_tokens:
            if token not in self._special_ids and token.encode() in self.parts.ordinary:
                raise InputError(f"{token!r} is an ordinary token of {self.name}, so it cannot be a special token too")

    def derive(self, encoder: Encoder, corpus: Corpus, roles: Roles) -> Tokenizer:
        """The tokenizer with this encoder. The base's tokens come first, in the order of their old ids."""
        assert self.mode is not None
        if (base := self.under(encoder.name)) is not self:
            return base.derive(encoder, corpus, roles)
        merges, parts = isinstance(encoder, PlainBpe), self.parts
        learned = encoder.vocabulary if merges else sorted(encoder.vocabulary)
        old_id: dict[Any, int] = {**self.parts.ordinary, **self._special_ids}
        tokens: list[bytes | str] = [*SINGLE_BYTES, *learned, *corpus.special_tokens]
        kept = sorted((token for token in tokens if token in old_id), key=old_id.__getitem__)
        new = [token for token in tokens if token not in old_id]
        id_of = {token: token_id for token_id, token in enumerate(kept + new)}
        if self.mode == EXTEND:
            assert len(kept) == self.vocab_size
            old_ids = [self._old_ids(token if isinstance(token, bytes) else token.encode()) for token in new]
        else:
            old_ids = [[old_id[token]] if token in old_id else [] for token in kept + new]
        # A new token is used only where it saves one.
        own = {} if merges else self.parts.bonuses or _bonuses_of_merges(self.parts.merge_order)
        bonuses = [] if merges else [own.get(t, 0) if t in old_id else -BONUS_PER_BYTE * len(t) for t in learned]
        layout, pattern = dict(parts.layout), None
        if "model" in layout:
            assert isinstance(encoder, PlainBpe)
            layout = with_merges_for(layout, encoder, parts.ordinary, is_pruned=self.mode == PRUNE)
            pattern = parts.pretokenizer.pattern
        lineage = Lineage(
            self.mode,
            ids=[id_of[token] for token in tokens],
            bonuses=bonuses,
            old_ids=old_ids,
            plain_tokens=list(self.parts.plain_tokens),
            config=dict(parts.config),
            layout=layout,
            pattern=pattern,
            files=dict(parts.files),
        )
        made_under: dict[str, Any] = {"unicode": corpus.unicode, "reading": corpus.reading, "lineage": lineage}
        made_under |= {"encoder": encoder.name, "unmerged": getattr(encoder, "unmerged", ())}
        split = corpus.as_split_by(self.pretokenizer).pretokenizer
        return Tokenizer(learned, split, corpus.special_tokens, **made_under, **vars(roles))

    def _old_ids(self, word: bytes) -> list[int]:
        return [self.parts.ordinary[token] for token in self.encoder.segment(word) if token in self.parts.ordinary]

    def describe(self, tokenizer: Tokenizer, corpus: Corpus) -> dict[str, Any]:
        """What became of the base in `tokenizer`, on this text, as JSON data. docs/files.md explains the keys."""
        import numpy as np

        old, held, counts = self.parts.ordinary, tokenizer.ordinary_ids, np.array(corpus.counts, np.int64)
        own = self.ranked if self.ranked and sum(map(len, corpus.words)) >= MANY_BYTES else self.encoder
        words = end_to_end(corpus.words)
        (before, starts), (after, new_starts) = own.in_bulk()(*words), tokenizer.encoder.in_bulk()(*words)
        # Two splits of a word are the same if their tokens end at the same bytes.
        ends = np.zeros(len(words[0]), np.bool_)
        for encoder, found in ((own, before), (tokenizer.encoder, after)):
            ends[np.cumsum(np.array(list(map(len, encoder.tokens)))[found]) - 1] ^= True
        is_changed = np.logical_or.reduceat(ends, words[1][:-1])
        is_dropped = np.array([token not in held for token in own.tokens])
        is_new = np.array([len(token) > 1 and token not in old for token in tokenizer.encoder.tokens])
        is_explained = np.logical_or.reduceat(is_dropped[before], starts[:-1])
        is_explained |= np.logical_or.reduceat(is_new[after], new_starts[:-1])
        return {
            "mode": self.mode,
            "name": self.name,
            "sha256": self.sha256,
            "vocab_size": self.vocab_size,
            "tokens": int(counts @ np.diff(starts)) + corpus.special_count,
            "new_ids": tokenizer.vocab_size - sum(token in old for token in held) - len(self._special_ids),
            "new_ascii_tokens": sum(token not in old and token.isascii() for token in tokenizer.vocabulary),
            "dropped_tokens": int(is_dropped.sum()),
            "changed_share": float(counts[is_changed].sum() / counts.sum()),
            "resplit_share": float(counts[is_changed & ~is_explained].sum() / counts.sum()),
        }


def _bonuses_of_merges(merge_order: Sequence[bytes]) -> Mapping[bytes, int]:
    """BPE makes the earliest merge that it can, so a token earns 1 / rank for each merge inside it.

    Its two halves are taken to be the earlier tokens that earn most, since a tiktoken file does not name them.
    """
    bonuses = dict.fromkeys(SINGLE_BYTES, 0)
    for rank, token in enumerate(merge_order, 1):
        splits = ((token[:cut], token[cut:]) for cut in range(1, len(token)))
        halves = (bonuses[left] + bonuses[right] for left, right in splits if left in bonuses and right in bonuses)
        bonuses[token] = BONUS_PER_BYTE // rank + max(halves, default=0)
    return bonuses
