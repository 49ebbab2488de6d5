"""A tokenizer of mintok's own, measured like any other."""

import mintok
from mintok.text.decoding import bytes_text, text_bytes
from mintok.tokenizer.encoders import single_bytes
from mintok.tokenizer.formats.imported import ANYWHERE, Imported, Span, Written, split_by_pattern
from mintok.tokenizer.tokenizer import Tokenizer


class OwnTokenizer(Imported):
    kind = "mintok"
    splits_by_pretokenizer = True

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.library = f"mintok {mintok.__version__}"
        self.places = dict.fromkeys([*single_bytes(bytes(range(256))), *tokenizer.vocabulary], ANYWHERE)
        self.learned_slots, self.vocab_size = len(tokenizer.vocabulary), tokenizer.vocab_size
        self.special_tokens, self.pretokenizer = tokenizer.special_tokens, tokenizer.pretokenizer
        self.warnings = (warning,) if (warning := tokenizer.unicode_warning) else ()

    def split(self, text: str) -> list[Span]:
        return split_by_pattern(text, self._tokenizer.pretokenizer, self.special_tokens)

    def write(self, span: Span) -> Written:
        assert isinstance(span, str)
        return Written(tuple(self._tokenizer.segment(text_bytes(span))))

    def span_of(self, word: bytes) -> Span:
        return bytes_text(word)
