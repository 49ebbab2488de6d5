"""`mintok.gap`: how far a given tokenizer is from the fewest tokens that any vocabulary of its size allows."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from mintok.errors import InputError
from mintok.progress import Progress
from mintok.run.folder import hold_folder
from mintok.run.solving import solve
from mintok.search.options import Options
from mintok.study import DEFAULT_SECONDS
from mintok.study.measured.counting import count_text
from mintok.study.measured.measuring import Measured
from mintok.study.measured.record import Gap, write_record
from mintok.text.decoding import Reading
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer
from mintok.text.sources import PathName
from mintok.tokenizer.importing import TokenizerSource, load_tokenizer, tokenizers_among


def gap(
    tokenizer: TokenizerSource,
    inputs: PathName | Iterable[PathName],
    *,
    pretokenizer: str | None = None,
    pattern: str | None = None,
    special_tokens: Iterable[str] = (),
    encoding: str | None = None,
    raw: bool = False,
    counts: bool = False,
    field: str | None = None,
    format: str | None = None,
    by_source: bool = False,
    time_limit: float | None = DEFAULT_SECONDS,
    gap: float | None = None,
    max_token_length: int | None = None,
    seed: int = 0,
    threads: int = 1,
    out: PathName | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
) -> Gap:
    """Count `inputs` with the tokenizer's own library, and bound every vocabulary of its size on the same words.

    The arguments are those of `mintok gap`; `gap` is in percent. Where no bound covers the tokenizer on this text,
    the InputError says why.
    """
    names, reporter = _names(inputs), Progress(progress)
    # Counting can take minutes, so whatever can be refused without it is refused first.
    Options(time_limit=time_limit, gap=gap, seed=seed, threads=threads)
    reading = Reading.choose(encoding, raw, counts, field, format)
    is_split_given = pretokenizer is not None or pattern is not None
    given = Pretokenizer.choose(pretokenizer or DEFAULT_PRETOKENIZER, pattern) if is_split_given else None
    if out is not None and not (resume or force):
        with hold_folder(Path(out), resume=False, force=False):
            pass
    with reporter.phase("opening the tokenizer"):
        imported = load_tokenizer(tokenizer)
        imported.complete(given, special_tokens)
    mistaken = tokenizers_among(names)
    try:
        measured = Measured(imported, *count_text(imported, names, reading, reporter, by_source))
    except InputError as error:
        if mistaken:
            raise InputError(f"{error}. Note that {mistaken[0]}") from error
        raise
    for note in measured.corpus.notes:
        reporter.say(f"note: {note}")
    result = solve(
        measured.corpus,
        measured.vocab_size,
        start=measured.start,
        time_limit=time_limit,
        gap=gap,
        max_token_length=max_token_length,
        seed=seed,
        threads=threads,
        out=out,
        resume=resume,
        force=force,
        progress=progress,
    )
    with reporter.phase("measuring the losses"):
        found = measured.gap(result, by_source)
        found = dataclasses.replace(found, warnings=(*mistaken, *found.warnings))
        if out is not None:
            write_record(Path(out), found, measured.word_losses(result))
    return found


def _names(inputs: PathName | Iterable[PathName]) -> list[str]:
    listed = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    names = [os.fspath(name) for name in listed if isinstance(name, str | os.PathLike)]
    if not names or len(names) < len(listed):
        raise InputError("inputs must be one or more paths of files or folders, since the tokenizer splits the text")
    return names
