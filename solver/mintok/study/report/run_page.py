"""The report of one run. Its certificate holds the word counts, so the text is not needed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mintok.baselines.practices import nearest, practices
from mintok.display import show_text
from mintok.errors import InputError
from mintok.problem.goal import Goal
from mintok.problem.scope import Scope, learned_slots
from mintok.progress import Progress
from mintok.run.folder import CERTIFICATE_NAME, GAP_NAME
from mintok.run.result import Result
from mintok.run.summary import describe_objective, source_table
from mintok.study.report import drawing, headline
from mintok.study.report.gap_page import with_gap
from mintok.study.report.page import Page, Plot
from mintok.study.report.tables import Column, Table, bpe_gap, optimum_table, table_of
from mintok.study.report.token_tables import Encoding, tables_alone, tables_beside
from mintok_check import Rejected, read_claim, read_word_counts


def run_page(folder: Path, progress: Progress) -> Page:
    result = Result.load(folder)
    try:
        page = _page(folder, result, progress)
        return with_gap(page, folder, result) if (folder / GAP_NAME).exists() else page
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
    return Page(
        title=f"{show_text(result.text['name'])} at vocabulary size {result.vocab_size:,}",
        lead=headline.lead(result),
        facts=headline.facts(result),
        plots=_bounds_plots(result),
        tables=[
            optimum_table([("", result)]),
            *_held_out_tables(result),
            *_source_tables(result),
            *_token_tables(result, ours, counts, progress),
        ],
    )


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
    extra = Column("bpe_gap_percent", "its extra tokens (%)", "+.2f")
    keys = (Column("role", "text"), "name", "bytes", "tokens", rival, extra, "bpe_fewest_tokens")
    rows = [
        (role, text["name"], text["bytes"], tokens, bpe, bpe_gap(bpe, tokens), fewest)
        for role, text, tokens, bpe, fewest in texts
    ]
    caption = "Neither vocabulary saw the held-out text, and the bound says nothing of it. Below zero, BPE wins."
    yield Table("held-out", "Training text and held-out text", caption, keys, rows)


def _source_tables(result: Result) -> Iterator[Table]:
    if not result.sources:
        return
    weight = Column("weight", "weight" if "weights" in result.scope else None)
    keys = (Column("name", "source"), weight, "tokens", "characters_per_token", "cost", "floor")
    caption = (
        "A source's cost is its tokens divided by those of the cheapest source. Its floor is one token for each "
        "pretoken, which no vocabulary can beat."
    )
    yield table_of("sources", "By source", caption, keys, source_table(result.sources))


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
