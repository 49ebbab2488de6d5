"""The report of one run. Its certificate holds the word counts, so the text is not needed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mintok.baselines.practices import nearest, practices
from mintok.display import show_text
from mintok.errors import InputError
from mintok.problem.goal import Goal
from mintok.problem.scope import FEWEST, Scope, learned_slots
from mintok.progress import Progress
from mintok.run.folder import CERTIFICATE_NAME, GAP_NAME
from mintok.run.result import Result
from mintok.run.summary import describe_objective, facts, source_table
from mintok.study.measured import gap_record
from mintok.study.report import drawing
from mintok.study.report.page import Page, Plot, bpe_gap, optimum_table, warning_fact
from mintok.study.report.split_plots import split_plot
from mintok.study.report.token_tables import Encoding, losing_words, tables_alone, tables_beside
from mintok.study.split import Split
from mintok.tables import Column, Table
from mintok_check import Rejected, read_claim, read_word_counts

# Beside the measured tokenizer's, the run's own lines must say whose they are.
_RELABELLED = {"tokens": "best vocabulary", "BPE": "BPE trained here", "SHA-256": "text's SHA-256"}


def run_page(folder: Path, progress: Progress) -> Page:
    result = Result.load(folder)
    try:
        page = _page(folder, result, progress)
        return _with_gap(page, folder, result) if (folder / GAP_NAME).exists() else page
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    except (Rejected, LookupError, TypeError, ValueError, ArithmeticError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"the run in {folder} is damaged: {reason}") from error


def _page(folder: Path, result: Result, progress: Progress) -> Page:
    with progress.phase("reading the certificate"):
        certificate, counts = read_claim(folder / CERTIFICATE_NAME), read_word_counts(folder / CERTIFICATE_NAME)
    name = "the optimum" if result.status == "optimal" else "the best vocabulary"
    with progress.phase("writing the words", len(counts), "words") as advance:
        ours = Encoding(name, result.tokenizer.encoder, counts, advance)
    if not _agrees(result, ours.uses.total() + certificate["special_count"], certificate["lower_bound"]):
        raise ValueError("result.json and the certificate disagree; mintok verify says how")
    split = _split(result)
    return Page(
        title=f"{show_text(result.text['name'])} at vocabulary size {result.vocab_size:,}",
        lead=_lead(result),
        facts=warning_fact(result.warnings) | facts(result, {}) | {"SHA-256": show_text(result.scope["input_sha256"])},
        plots=[*([split_plot({"": [split]})] if split else []), *_bounds_plots(result)],
        tables=[
            *([split.table()] if split else []),
            optimum_table([("", result)]),
            *_held_out_tables(result),
            *([source_table(result)] if result.sources else []),
            *_token_tables(result, ours, counts, progress),
        ],
    )


def _split(result: Result) -> Split | None:
    """What a search for a list has learned of BPE's gap."""
    if not result.fewest or result.bpe_tokens is None or result.base:
        return None
    fewest = result.fewest["tokens"], result.fewest["lower_bound"]
    runs = {result.encoder: (result.tokens, result.lower_bound), FEWEST: fewest}
    return Split.of(result.vocab_size, result.bpe_tokens, runs)


def _lead(result: Result) -> str:
    is_optimal, objective = result.status == "optimal", describe_objective(result.scope)
    vocabulary = "The optimal vocabulary" if is_optimal else "The best vocabulary found"
    does = f"brings {objective} to {result.tokens:,}" if objective else f"writes this text in {result.tokens:,} tokens"
    claim = f"{vocabulary} {does}" + ("." if is_optimal else f", and the lower bound is {result.lower_bound:,}.")
    if (theirs := result.bpe_tokens) is None:
        return claim
    name, ours = show_text(result.bpe_practice), result.tokens
    name = name[0].upper() + name[1:] if "BPE" in name else f"Keeping the {name}"
    needs = f"{theirs:,}, which is {abs(theirs / ours - 1):.2%} {'more' if theirs > ours else 'fewer'}"
    return f"{claim} {name} needs {'as many' if theirs == ours else needs}."


def _agrees(result: Result, recounted: int, certified_bound: int) -> bool:
    goal = Goal(weights=result.scope.get("weights"), fair=result.scope.get("fair", False))
    value = recounted if goal.is_plain else goal.value([source["tokens"] for source in result.sources or ()])
    return (result.plain_tokens, result.tokens, result.lower_bound) == (recounted, value, certified_bound) and (
        result.status != "optimal" or result.tokens == result.lower_bound
    )


def _bounds_plots(result: Result) -> list[Plot]:
    # A run can end with no round at all, or move its bounds after the last one.
    moments = [(one.seconds, one.tokens, one.lower_bound) for one in result.rounds]
    seconds, best, bound = zip(*moments, (result.seconds, result.tokens, result.lower_bound), strict=True)
    gaps, is_proved = [high - low for high, low in zip(best, bound, strict=True)], result.status == "optimal"
    objective = describe_objective(result.scope)
    return [
        Plot(
            "bounds",
            "The bounds over time",
            "The optimum lies between the two solid lines. Early bounds may lie below the frame."
            + (f" The count is {objective}." if objective else ""),
            drawing.bounds_over_time(seconds, best, bound, result.bpe_tokens, is_proved),
        ),
        Plot(
            "closing",
            "The gap between the bounds",
            "The best count less the lower bound. At 0 the vocabulary is proved optimal.",
            drawing.gap_over_time(seconds, gaps, is_proved),
        ),
    ]


def _held_out_tables(result: Result) -> Iterator[Table]:
    if not (held_out := result.held_out):
        return
    # Under weights, BPE's count of the training text is the objective's, and no match for a plain one.
    bpe_on_training = None if describe_objective(result.scope) else result.bpe_tokens
    texts = (
        ("training", result.text, result.plain_tokens, bpe_on_training, None),
        ("held out", held_out, held_out["tokens"], held_out["bpe_tokens"], held_out["bpe_fewest_tokens"]),
    )
    rival = Column("bpe_tokens", show_text(result.bpe_practice))
    extra = Column("bpe_gap_percent", "its extra tokens (%)", "{:+.2f}".format)
    keys = (Column("role", "text"), "name", "bytes", "tokens", rival, extra, "bpe_fewest_tokens")
    rows = [
        (role, text["name"], text["bytes"], tokens, bpe, bpe_gap(bpe, tokens), fewest)
        for role, text, tokens, bpe, fewest in texts
    ]
    caption = "Neither vocabulary saw the held-out text, and the bound says nothing of it. Below zero, BPE wins."
    yield Table("held-out", "Training text and held-out text", caption, keys, rows)


def _token_tables(result: Result, ours: Encoding, counts: Mapping[bytes, int], progress: Progress) -> list[Table]:
    scope = Scope.from_json(result.scope)
    # BPE is trained again here, and the folder lacks a base's merges. Under weights, the words' savings do not add up.
    if result.base or describe_objective(result.scope) or result.bpe_tokens is None:
        return tables_alone(ours, scope.required)
    with progress.phase("writing the words with BPE", len(counts), "words") as advance:
        slots = learned_slots(result.vocab_size, result.tokenizer.special_tokens)
        practice = nearest(practices(list(counts), list(counts.values()), slots, scope))
        bpe = Encoding(practice.name, practice.encoder, counts, advance)
    return tables_beside(ours, bpe, counts, result.scope["pretokenizer"] == "none")


def _with_gap(page: Page, folder: Path, result: Result) -> Page:
    """Where `mintok gap` made the run, the measured tokenizer's losses come first."""
    gap, losses = gap_record.read_record(folder)
    if (gap.scope["input_sha256"], gap.best_tokens) != (result.scope["input_sha256"], result.tokens):
        raise ValueError("gap.json belongs to another run")
    name, counts = show_text(gap.tokenizer["name"]), (gap.tokens, gap.fewest_tokens, gap.best_tokens, gap.lower_bound)
    chart = drawing.losses([drawing.Loss(name, *counts, is_proved=gap.status == "optimal")])
    own_facts = gap_record.facts(gap) | {
        "its SHA-256": show_text(gap.tokenizer["sha256"]),
        "its tokens": f"{gap.tokens:,} by its encoder; {gap.fewest_tokens:,} at the fewest with its vocabulary",
    }
    tables = {table.name: table for table in page.tables}
    if gap.sources:
        tables["sources"] = gap_record.source_table(gap.sources)
    run_facts = {_RELABELLED.get(label, label): line for label, line in page.facts.items() if label != "warning"}
    words = losing_words(losses, result.tokenizer.encoder, result.scope["pretokenizer"] == "none")
    return Page(
        title=f"{name} on {show_text(result.text['name'])}",
        lead=f"It writes the text in {gap.tokens:,} tokens, {gap.gap_percent:.2f}% above the lower bound of "
        f"{gap.lower_bound:,}. {gap.describe_losses()}",
        facts=warning_fact(gap.warnings) | own_facts | run_facts,
        plots=[Plot("losses", "The encoder's loss and the vocabulary's", drawing.LOSSES_CAPTION, chart), *page.plots],
        tables=[words, *tables.values()],
    )
