"""A tokenizer of mintok's own, measured like any other."""

import mintok
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import Pretokenizer
from mintok.tokenizer.alphabet import SINGLE_BYTES
from mintok.tokenizer.formats.imported import ANYWHERE, ByteLevel, Imported, NoClaim, Span, Written, split_by_pattern
from mintok.tokenizer.tokenizer import Tokenizer


class OwnTokenizer(Imported):
    kind = "mintok"
    splits_by_pretokenizer = True

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.library = f"mintok {mintok.__version__}"
        self.places = dict.fromkeys([*SINGLE_BYTES, *tokenizer.vocabulary], ANYWHERE)
        self.learned_slots, self.vocab_size = len(tokenizer.vocabulary), tokenizer.vocab_size
        self.special_tokens, self.pretokenizer = tokenizer.special_tokens, tokenizer.pretokenizer
        self.warnings = (warning,) if (warning := tokenizer.unicode_warning) else ()

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        own, lineage = self._tokenizer, self._tokenizer.lineage
        if own.pretokenizer == FOREIGN:
            raise NoClaim("it was found for another tokenizer's words, and has no pattern that gives them")
        ordinary = dict(zip([*SINGLE_BYTES, *own.vocabulary], own.ids, strict=False))
        parts = ByteLevel(
            ordinary, dict(own.special_ids), own.vocab_size, own.pretokenizer, lambda _: own.segment, roles=own.roles
        )
        if lineage is None:
            return parts
        bonuses = dict(zip(own.vocabulary, lineage.bonuses, strict=True))
        return parts._replace(plain_tokens=lineage.plain_tokens, bonuses=bonuses, config=lineage.config)

    def split(self, text: str) -> list[Span]:
        return split_by_pattern(text, self._tokenizer.pretokenizer, self.special_tokens)

    def write(self, span: Span) -> Written:
        assert isinstance(span, str)
        return Written(tuple(self._tokenizer.segment(text_bytes(span))))

    def span_of(self, word: bytes) -> Span:
        return bytes_text(word)
