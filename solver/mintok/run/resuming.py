"""What a resumed run takes over from its folder."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mintok.formats.saved import Tokenizer
from mintok.progress import Progress
from mintok.run.checkpoint import Checkpoint
from mintok.run.folder import CHECKPOINT_NAME, stored_result
from mintok.run.held_out import HeldOutWords
from mintok.run.result import Result


@dataclass(frozen=True)
class Earlier:
    """All is empty for a run that starts afresh."""

    checkpoint: Checkpoint | None = None
    owns_folder: bool = False  # the folder's other files are of the checkpoint's run
    figures: dict[str, Any] = field(default_factory=dict)  # its result.json, if it had come so far
    tokenizer: Tokenizer | None = None

    @classmethod
    def in_folder(cls, folder: Path, progress: Progress) -> "Earlier":
        if not os.path.exists(folder / CHECKPOINT_NAME):
            progress.say(f"There is no checkpoint in {folder} yet, so the run starts afresh.")
            return cls()
        checkpoint, figures = Checkpoint(folder / CHECKPOINT_NAME), stored_result(folder)
        # A run with `force` that was killed after its first checkpoint has left the result that it replaces.
        if figures and not checkpoint.is_of(figures):
            return cls(checkpoint)
        return cls(checkpoint, True, figures, Tokenizer.load(folder) if figures else None)

    @property
    def seconds(self) -> float:
        return self.checkpoint.seconds if self.checkpoint else 0.0

    @property
    def held_out(self) -> HeldOutWords | None:
        packed = self.checkpoint and self.checkpoint.held_out
        return HeldOutWords.unpacked(packed) if packed else None

    def with_its_held_out(self, result: Result) -> Result:
        """A checkpoint of release 0.1 lacks the held-out words, so their counts hold only for the same vocabulary."""
        if not (held_out := self.figures.get("held_out")):
            return result
        if self.figures.get("vocabulary_hex") == [token.hex() for token in result.vocabulary]:
            return replace(result, held_out=held_out)
        warning = (
            "the earlier vocabulary needed {tokens:,} tokens on {name}, and BPE {bpe_tokens:,}. To count the new one, "
            "resume with `held_out` again"
        ).format(**held_out)
        return replace(result, warnings=(*result.warnings, warning))
