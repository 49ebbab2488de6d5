"""A SentencePiece model, in the sentencepiece library."""

import functools

import sentencepiece

from mintok.formats import pieces
from mintok.formats.imported import ANYWHERE, Imported, NoClaim, Span, Written


class SentencePiece(Imported):
    kind = "SentencePiece"
    library = f"sentencepiece {sentencepiece.__version__}"
    steps = ("its normaliser", pieces.STEP)
    window = 2**22

    def __init__(self, model: bytes) -> None:
        try:
            self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        except RuntimeError as error:
            raise ValueError(f"sentencepiece cannot load it ({error})") from error
        self.vocab_size = processor.get_piece_size()
        self._token_by_id: list[bytes] = []
        special_tokens = []
        for number in range(self.vocab_size):
            piece = processor.id_to_piece(number)
            if processor.is_control(number) or processor.is_unknown(number):
                special_tokens.append(piece)
                self._token_by_id.append(b"")
            else:
                byte = pieces.fallback_byte(piece) if processor.is_byte(number) else None
                self._token_by_id.append(byte or pieces.piece_bytes(piece))
        self.special_tokens = tuple(special_tokens)
        self.places = dict.fromkeys(filter(None, self._token_by_id), ANYWHERE)
        self.learned_slots = sum(len(token) > 1 for token in self._token_by_id)

    @functools.cached_property
    def _cuts(self) -> pieces.WhiteSpaceCuts:
        return pieces.WhiteSpaceCuts(self._token_by_id)

    def split(self, text: str) -> list[Span]:
        try:
            data = text.encode()
        except UnicodeEncodeError:
            raise NoClaim(f"{self.name} takes only Unicode, and this text has bytes that are not UTF-8") from None
        return self._cuts.words(self._processor.encode(data))

    def write(self, span: Span) -> Written:
        assert isinstance(span, tuple)
        return Written(tuple(map(self._token_by_id.__getitem__, span)), span.count(self._processor.unk_id()))
