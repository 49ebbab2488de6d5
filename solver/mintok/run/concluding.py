"""From the state in which a search has ended to its result: the whole vocabulary, the certificate and the figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mintok.baselines.practices import Baseline
from mintok.formats.lineage import PRUNE
from mintok.formats.saved import Tokenizer
from mintok.options import AUTO
from mintok.parallel import Workers
from mintok.primal.spare_slots import filled
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.certificate import make_certificate
from mintok.run.gap_cause import find_gap_cause
from mintok.run.held_out import measures
from mintok.run.rare_tokens import count_rare_tokens, rare_token_warnings
from mintok.run.request import Request
from mintok.run.result import Result
from mintok.search.incumbent import Incumbent
from mintok.search.state import SearchState
from mintok.tokenizer.fewest import Fewest


def final_tokenizer(
    request: Request, task: Task, incumbent: Incumbent, baseline: Baseline, earlier: Tokenizer | None
) -> Tokenizer:
    """It has the incumbent's count, which filling the spare slots may lower. A resumed run keeps what it can."""
    index, base, corpus = incumbent.index, request.base, task.corpus
    vocabulary: Sequence[bytes]
    # A model may have been trained on the earlier ids, so they change only for a gain.
    if earlier is not None and incumbent.offer(index.colours_of(earlier.vocabulary)) == incumbent.tokens:
        vocabulary = earlier.vocabulary
    else:
        usual = (base.parts.merge_order if base and base.mode == PRUNE else ()) or baseline.encoder.vocabulary
        vocabulary = filled(index, incumbent.colours, task.budget, usual)
        if not np.array_equal(colours := index.colours_of(vocabulary), incumbent.colours):
            incumbent.offer(colours)
    roles = request.roles if earlier is None else request.roles.over(earlier.roles)
    if base:
        return base.derive(Fewest(vocabulary), corpus, base.roles_under(roles))
    made_under: dict[str, Any] = {"unicode": corpus.unicode, "reading": corpus.reading}
    return Tokenizer(vocabulary, corpus.pretokenizer, corpus.special_tokens, **made_under, **vars(roles))


def make_result(
    request: Request,
    task: Task,
    state: SearchState,
    status: str,
    tokenizer: Tokenizer,
    baseline: Baseline,
    progress: Progress,
) -> Result:
    """It holds none of the search's arrays. Its time, its checkpoint and its held-out counts are yet to come."""
    corpus, incumbent, constant, base = task.corpus, state.incumbent, state.constant, request.base
    index, vocabulary, workers = incumbent.index, list(tokenizer.vocabulary), Workers(request.search.threads)
    with progress.phase("Writing the certificate"):
        certificate = make_certificate(task, state, vocabulary, workers)
    gap_cause = None
    if request.search.branch and status != "gap_reached":  # otherwise the gap was asked for
        with progress.phase("Finding where the gap lies"):
            gap_cause = find_gap_cause(state, corpus, workers)
    sources = None
    if task.goal.by_source:
        counted = zip(corpus.sources, task.goal.weights_of(corpus), incumbent.source_tokens(vocabulary), strict=True)
        sources = [measures(source) | {"weight": weight, "tokens": tokens} for source, weight, tokens in counted]
    spare_slots = max(len(vocabulary) - len(incumbent.colours) - index.absent_required, 0)
    chosen = len(vocabulary) - spare_slots - len(task.constraints.required)
    rare, reached = count_rare_tokens(index, incumbent.colours, task), state.tree.reached(incumbent.tokens)
    return Result(
        status=status,
        vocab_size=int(task.vocab_size),
        tokens=incumbent.tokens + constant,
        lower_bound=state.lower_bound + constant,
        bpe_tokens=baseline.tokens,
        tokenizer=tokenizer,
        scope=task.scope(),
        seconds=0.0,
        lp_value=None if state.lp_value is None else round(state.lp_value + constant, 4),
        rounding_tokens=None if state.rounding_tokens is None else state.rounding_tokens + constant,
        unverified_bound=reached + constant if reached > state.lower_bound else None,
        checked=False,
        text=measures(corpus) | {"words": len(corpus.words)},
        options=request.search.as_json() | ({"min_count": AUTO} if request.chooses_min_count else {}),
        rounds=tuple(state.rounds),
        certificate=certificate,
        bpe_practice=baseline.name,
        sources=sources,
        base=base.describe(tokenizer, corpus) if base else None,
        warnings=(*(base.notes if base else ()), *rare_token_warnings(rare, chosen, request.chooses_min_count)),
        gap_cause=gap_cause._asdict() if gap_cause else None,
        spare_slots=spare_slots,
    )
