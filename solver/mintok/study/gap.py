"""`mintok.gap`: how far a given tokenizer is from the fewest tokens that as many learned slots allow."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mintok.errors import InputError, warn
from mintok.formats.importing import TokenizerSource, load_tokenizer, tokenizers_among
from mintok.ownership import require_no_input
from mintok.problem.goal import Goal
from mintok.problem.scope import FEWEST
from mintok.progress import Progress
from mintok.run.folder import hold_folder, replaced_paths
from mintok.run.request import Request, given_pretokenizer
from mintok.run.result import Result
from mintok.run.solving import Run
from mintok.study import DEFAULT_SECONDS
from mintok.study.measured.gap_record import Gap, write_record
from mintok.study.measured.measuring import Measured
from mintok.study.measured.reader import count_text
from mintok.study.methods import search_under
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading
from mintok.text.listing import PathName, list_files, path_names
from mintok.text.specials import checked_special_tokens
from mintok.tokenizer.encoders import PlainBpe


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
    held_out: PathName | Iterable[PathName] | None = None,
    lists: bool = True,
    out: PathName | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool | Progress = False,
    **options: Any,
) -> Gap:
    """Count `inputs` with the tokenizer's own library, and bound every vocabulary with as many learned slots.

    Args:
        tokenizer: A path, hf:OWNER/NAME or a `Tokenizer`.
        inputs: A file or folder, or several. They cannot be a `Corpus`, since the tokenizer splits the text.
        pretokenizer: How the tokenizer splits text, if its format does not say.
        pattern: The same, as a regular expression.
        special_tokens: Its special tokens, if its format does not list them.
        encoding: As for `Corpus.from_files`.
        raw: As for `Corpus.from_files`.
        counts: As for `Corpus.from_files`.
        field: As for `Corpus.from_files`.
        format: As for `Corpus.from_files`.
        held_out: More paths, on which to count the tokenizer and the best vocabulary for `inputs`.
        lists: For a byte-level BPE, also search for the best list of merges under its own encoder.
        out: A folder in which to keep the search as a run.
        resume: Carry on from the checkpoint in `out`.
        force: Replace a run or a tokenizer that is in `out`.
        progress: Report on standard error.
        **options: Those of `solve`. The constraints say what the tokenizer is set beside. `time_limit` is the most
            for each search, and 300 by default.

    Raises:
        InputError: Also where no bound covers the tokenizer on this text. The message says why.
    """
    names, specials = path_names(inputs, "inputs"), checked_special_tokens(special_tokens)
    reporter = progress if isinstance(progress, Progress) else Progress(progress)
    held_out_names = [] if held_out is None else path_names(held_out, "held_out")
    # Counting can take minutes, so whatever can be refused without it is refused first.
    reading = Reading.choose(encoding, raw, counts, field, format)
    given = given_pretokenizer(pretokenizer, pattern)
    if options.get("add") is not None or options.get("encoder") not in (None, FEWEST):
        raise InputError("gap sets a tokenizer beside the fewest tokens at its own size: leave out `add` and `encoder`")
    request = Request.of(given, specials, **{"time_limit": DEFAULT_SECONDS} | options | {"encoder": FEWEST})
    request.goal.require_sources(len(names))
    run = Run(request, reporter, None if out is None else Path(out), resume, force)
    files = list_files([*names, *held_out_names], [], reading)
    if run.folder:
        with hold_folder(run.folder, resume, force):
            require_no_input(replaced_paths(run.folder), files)
    with reporter.phase("opening the tokenizer"):
        imported = load_tokenizer(tokenizer)
        imported.complete(given, specials)
    if (required := len(request.scope.beside(imported.special_tokens).required)) > imported.learned_slots:
        raise InputError(
            f"{required:,} learned tokens are required, and {imported.name} has only {imported.learned_slots:,} slots"
        )
    mistaken = tokenizers_among([*names, *held_out_names])
    try:
        measured = Measured(imported, *count_text(imported, names, reading, reporter, request.goal.by_source))
        unseen = (
            Measured(imported, *count_text(imported, held_out_names, reading, reporter)) if held_out_names else None
        )
    except InputError as error:
        if mistaken:
            raise InputError(f"{error}. Note that {mistaken[0]}") from error
        raise
    for note in (*measured.corpus.notes, *(unseen.corpus.notes if unseen else ())):
        reporter.say(f"note: {note}")
    found = _search(run, measured, unseen, lists, mistaken)
    warn(found.warnings)
    return found


def _search(run: Run, measured: Measured, unseen: Measured | None, lists: bool, warnings: list[str]) -> Gap:
    goal = run.request.goal
    if goal.is_plain and not all(source.words for source in measured.sources):
        # The solver's sources must have words, and here they change nothing but the run's result.json.
        run = dataclasses.replace(run, request=dataclasses.replace(run.request, goal=Goal()))
    corpus = run.request.adopt(measured.corpus_by_source() if run.request.goal.by_source else measured.corpus)
    vocab_size = 256 + measured.learned_slots + len(corpus.special_tokens)
    result = run.solve(corpus, vocab_size, measured.start, _beside(unseen.corpus, corpus) if unseen else None)
    with run.progress.phase("measuring the losses"):
        found = measured.gap(result, goal.by_source, unseen)
        found = dataclasses.replace(found, warnings=(*warnings, *found.warnings))
        losses = measured.word_losses(result) if run.folder else []
    if run.folder:
        write_record(run.folder, found, losses)
    own = measured.own_list() if lists and not run.request.base and not goal.fair else None
    if own and found.status != "interrupted":
        found = _with_best_list(found, own, run, corpus, result)
        if run.folder:
            write_record(run.folder, found, losses)
    return found


def _with_best_list(found: Gap, own: PlainBpe, run: Run, corpus: Corpus, fewest: Result) -> Gap:
    request = run.request.with_min_count(fewest.scope["min_count"])
    listed = search_under(own.name, request, corpus, fewest.vocab_size, own.vocabulary, run.progress)
    best_list = {
        "encoder": own.name,
        "tokens": listed.tokens,
        "lower_bound": max(listed.lower_bound, fewest.lower_bound),
    }
    status = listed.status if listed.status == "interrupted" else found.status
    return dataclasses.replace(found, best_list=best_list, status=status)


def _beside(held_out: Corpus, training: Corpus) -> Corpus:
    """One library split both texts, though a pattern of ours may happen to give the words of only one."""
    specials: dict[str, Any] = {
        "special_tokens": training.special_tokens,
        "count_by_special": training.count_by_special,
    }
    return dataclasses.replace(held_out, pretokenizer=training.pretokenizer, **specials)
