"""From the state in which a search has ended to its result: the whole vocabulary, the certificate and the figures."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mintok.baselines.practices import Baseline
from mintok.display import show_token
from mintok.formats.lineage import PRUNE
from mintok.formats.saved import Tokenizer
from mintok.options import AUTO
from mintok.parallel import Workers
from mintok.primal.spare_slots import filled
from mintok.problem.scope import Scope
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.certificate import make_certificate
from mintok.run.gap_cause import find_gap_cause
from mintok.run.held_out import measures
from mintok.run.rare_tokens import count_rare_tokens, rare_token_warnings
from mintok.run.request import Request
from mintok.run.result import FEWEST_TOKENS, MERGE_LISTS, Result
from mintok.search.incumbent import Incumbent
from mintok.search.state import SearchState
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import Encoder, PlainBpe
from mintok.tokenizer.fewest import Fewest


class Outcome(NamedTuple):
    status: str
    encoder: Encoder
    chosen: Sequence[bytes]  # its other learned tokens are required, or fill spare slots


def fewest_outcome(
    request: Request, task: Task, incumbent: Incumbent, status: str, baseline: Baseline, earlier: Tokenizer | None
) -> Outcome:
    """It has the incumbent's count, which filling the spare slots may lower. A resumed run keeps what it can."""
    index, base = incumbent.index, request.base
    vocabulary: Sequence[bytes]
    # A model may have been trained on the earlier ids, so they change only for a gain.
    if earlier is not None and incumbent.offer(index.colours_of(earlier.vocabulary)) == incumbent.tokens:
        vocabulary = earlier.vocabulary
    else:
        usual = (base.parts.merge_order if base and base.mode == PRUNE else ()) or baseline.encoder.vocabulary
        vocabulary = filled(index, incumbent.colours, task.budget, usual)
        if not np.array_equal(colours := index.colours_of(vocabulary), incumbent.colours):
            incumbent.offer(colours)
    return Outcome(status, Fewest(vocabulary), index.tokens(incumbent.colours))


def _tokenizer(request: Request, corpus: Corpus, encoder: Encoder, earlier: Tokenizer | None) -> Tokenizer:
    base, roles = request.base, request.roles if earlier is None else request.roles.over(earlier.roles)
    if base:
        return base.derive(encoder, corpus, base.roles_under(roles))
    made_under: dict[str, Any] = {"encoder": encoder.name, "unicode": corpus.unicode, "reading": corpus.reading}
    return Tokenizer(encoder.vocabulary, corpus.pretokenizer, corpus.special_tokens, **made_under, **vars(roles))


def make_result(
    request: Request,
    task: Task,
    state: SearchState,
    outcome: Outcome,
    baseline: Baseline,
    earlier: Tokenizer | None,
    progress: Progress,
) -> Result:
    """It holds none of the search's arrays. Its time, its checkpoint and its held-out counts are yet to come."""
    corpus, scope, constant, base, status = task.corpus, task.constraints, state.constant, request.base, outcome.status
    tokenizer = _tokenizer(request, corpus, outcome.encoder, earlier)
    index, vocabulary, workers = state.incumbent.index, tokenizer.vocabulary, Workers(request.search.threads)
    with progress.phase("Writing the certificate"):
        certificate = make_certificate(task, state, vocabulary, workers, tokenizer.unmerged)
    gap_cause = None
    if request.search.branch and status != "gap_reached" and not scope.merges:  # otherwise a gap is to be expected
        with progress.phase("Finding where the gap lies"):
            gap_cause = find_gap_cause(state, corpus, workers)
    sources = None
    if task.goal.by_source:
        assert state.problem.sources is not None
        counts = map(int, state.problem.sources.tokens(np.array(outcome.encoder.lengths(corpus.words))))
        counted = zip(corpus.sources, task.goal.weights_of(corpus), counts, strict=True)
        sources = [measures(source) | {"weight": weight, "tokens": tokens} for source, weight, tokens in counted]
    chosen = set(outcome.chosen).intersection(vocabulary) - scope.required
    rare = count_rare_tokens(index, index.find_tokens(chosen), task)
    warnings = [*(base.notes if base else ()), *rare_token_warnings(rare, len(chosen), request.chooses_min_count)]
    reached = state.lower_bound if scope.merges else state.tree.reached(state.tokens)
    fewest = {
        "tokens": min(state.incumbent.tokens, state.tokens) + constant,
        "lower_bound": state.fewest_bound + constant,
    }
    return Result(
        status=status,
        vocab_size=int(task.vocab_size),
        tokens=state.tokens + constant,
        lower_bound=state.lower_bound + constant,
        bpe_tokens=baseline.tokens,
        tokenizer=tokenizer,
        scope=task.scope(),
        seconds=0.0,
        lp_value=None if state.lp_value is None else round(state.lp_value + constant, 4),
        rounding_tokens=None if state.rounding_tokens is None or scope.merges else state.rounding_tokens + constant,
        unverified_bound=reached + constant if reached > state.lower_bound else None,
        checked=False,
        text=measures(corpus) | {"words": len(corpus.words)},
        options=request.search.as_json() | ({"min_count": AUTO} if request.chooses_min_count else {}),
        rounds=tuple(state.rounds),
        certificate=certificate,
        bpe_practice=baseline.name,
        sources=sources,
        base=base.describe(tokenizer, corpus) if base else None,
        warnings=(*warnings, *_unreached_warnings(outcome.encoder, scope)),
        gap_cause=gap_cause._asdict() if gap_cause else None,
        bound_kind=MERGE_LISTS if state.merge_proof else FEWEST_TOKENS,
        fewest=fewest if scope.merges else None,
        spare_slots=len(vocabulary) - len(chosen) - len(scope.required),
    )


def _unreached_warnings(encoder: Encoder, scope: Scope) -> Iterator[str]:
    asked = scope.required - scope.inherited
    if not asked or not isinstance(encoder, PlainBpe) or encoder.looks_up:
        return
    if unreached := asked.intersection(encoder.unreached) - encoder.unmerged:
        yield (
            f"no merge reaches {len(unreached):,} of the required tokens, such as '{show_token(min(unreached))}', so "
            'no text is written with them. Require their parts too, or give `encoder="bpe"`, which looks up a pretoken'
        )
