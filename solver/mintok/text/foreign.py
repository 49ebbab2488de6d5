"""The pretokenizer of a text that another tokenizer's library has normalised and split."""

from collections.abc import Iterator

from mintok.errors import InputError
from mintok.text.pretokenizer import Pretokenizer

CANNOT_SPLIT = (
    "this vocabulary was found for the words of another tokenizer, as its library normalises and splits them, and "
    "mintok has no pattern that gives those words"
)


class _Foreign(Pretokenizer):
    """It has no pattern, and refuses every text: leaving it whole would not give the words that were solved."""

    def split_in_batches(self, text: str) -> Iterator[list[str]]:
        raise InputError(f"{CANNOT_SPLIT}. It can serve as a `start`, and cannot encode text")


FOREIGN = _Foreign("foreign", None)
