"""The ways to choose a vocabulary that `compare` sets beside the optimum, as encoders by the names of their rows."""

import time
from collections.abc import Sequence
from dataclasses import replace

from mintok.baselines.practices import practices, task_practices
from mintok.formats.base import Base
from mintok.formats.lineage import EXTEND
from mintok.lp.point import Point
from mintok.primal import load_rounding
from mintok.primal.greedy import select_greedily
from mintok.primal.roundings import largest
from mintok.problem.scope import FEWEST
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.request import Request
from mintok.run.result import Result
from mintok.run.solving import Run
from mintok.run.starting import first_state
from mintok.search.assembly import assemble
from mintok.search.clock import Clock
from mintok.search.options import SearchOptions
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import Encoder
from mintok.tokenizer.fewest import Fewest

LP_ROUNDINGS = ("det", "bias", "int", "bpe")


def search_under(
    encoder: str, request: Request, corpus: Corpus, vocab_size: int, start: Sequence[bytes], progress: Progress
) -> Result:
    """The request under this encoder. A search for a list ends by itself, if the time limit does not come first."""
    progress.say("Searching for the optimum." if encoder == FEWEST else f"Searching for the best list under {encoder}.")
    request = replace(request, scope=replace(request.scope, encoder=encoder), add=None)
    return Run(request, progress, is_limit_a_cap=True).solve(corpus, vocab_size, start)


def baselines(task: Task, base: Base | None, warnings: list[str]) -> dict[str, Encoder]:
    """Each obeys the task's constraints, but only greedy its limits. A list of merges meets only trained rivals."""
    corpus, scope, goal = task.corpus, task.constraints, task.goal
    methods: dict[str, Encoder] = {}
    if base and base.mode == EXTEND:
        methods["the base"] = base.encoder
    elif not scope.required:
        methods["bytes"] = Fewest(())
    # What is done when nobody thinks of the sources shows what the goal is worth.
    for unaware in [] if goal.is_plain else practices(corpus.words, corpus.counts, task.budget, scope, base):
        methods[f"{unaware.name}, unweighted"] = unaware.encoder
    for name, encoder, *_ in task_practices(task, base):
        methods |= {name: encoder} | ({} if scope.merges else {f"{name}, fewest tokens": Fewest(encoder.vocabulary)})
    if goal.is_plain:
        methods |= {} if scope.is_constrained else _library_baselines(task, warnings)
        methods |= {} if scope.merges else {"greedy": Fewest(select_greedily(task))}
    return methods


def _library_baselines(task: Task, warnings: list[str]) -> dict[str, Encoder]:
    try:
        from tokenizers import trainers  # noqa: F401
    except ImportError:  # tokenizers 1.x has none
        warnings.append("WordPiece and Unigram are left out: to train them, run: pip install 'tokenizers>=0.22,<1'")
        return {}
    from mintok.baselines.trainers import count_divisor, train_unigram, train_wordpiece

    if (divisor := count_divisor(task.corpus)) > 1:
        warnings.append(f"WordPiece and Unigram were trained on the counts divided by {divisor:,}, and at least 1")
    return {"WordPiece": train_wordpiece(task.corpus, task.budget), "Unigram": train_unigram(task.corpus, task.budget)}


def roundings(task: Task, time_limit: float | None, warnings: list[str]) -> dict[str, Encoder]:
    """Solve the LP with no cuts, and round it in each way. The published roundings are for the plain count."""
    if not task.goal.is_plain:
        return {}
    last: Point | None = None

    def keep_and_round(point: Point) -> list[bytes]:
        nonlocal last
        last = Point(point.model, point.solution)  # one that the time limit does not stop
        return point.index.tokens(largest(point))

    options = SearchOptions(cuts=(), rounding=keep_and_round, local_search=False, branch=False)
    clock = Clock(time_limit, started := time.monotonic())
    with clock.watching_compilation():
        state, _ = first_state(task, options, clock, Progress())
        assemble(state, options, clock, Progress()).run()
    if time_limit is not None and time.monotonic() - started >= time_limit:
        warnings.append("the plain LP used up its time limit, so its rows may not be roundings of the LP's optimum")
    # With no point, the first vocabulary already met the bound, or there was no time for an LP.
    colours = {name: load_rounding(name)(last) if last else state.incumbent.colours for name in LP_ROUNDINGS}
    return {f"LP, {name} rounding": Fewest(state.problem.index.vocabulary(each)) for name, each in colours.items()}
