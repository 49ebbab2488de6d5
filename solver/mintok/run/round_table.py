"""The live table of rounds, and the advice to the user of a run with no limit, who may otherwise wait for days."""

import math
from collections.abc import Sequence

from mintok.progress import Progress
from mintok.run.gap_cause import has_slowed
from mintok.search.record import Round

_HEADER = f"{'round':>6} {'bound':>13} {'best':>13} {'gap':>9} {'fractional':>10} {'cuts':>9} {'open':>6} {'time':>8}"
# Rounds that change neither bound are shown no more often than this.
QUIET_SECONDS = 2.0
AT_THE_START = (
    "There is no limit, so the run goes on until it has a proof, which can take very long. Ctrl-C keeps the best "
    "vocabulary so far and its bound, and `gap=0.1` would end the run within 0.1% of the optimum."
)
# A search that ends sooner needs no advice.
PATIENT_SECONDS = 10.0


class RoundTable:
    def __init__(self, progress: Progress, is_open_ended: bool) -> None:
        self.say, self._owes_advice = progress.say, is_open_ended
        self._shown: Round | None = None
        if is_open_ended:
            self.say(AT_THE_START)

    def show(self, record: Round) -> None:
        last = self._shown
        if last is None:
            self.say(_HEADER)
        elif record.gap_percent == last.gap_percent and record.seconds < last.seconds + QUIET_SECONDS:
            return
        self._shown = record
        self.say(
            f"{record.round:>6} {record.lower_bound:>13,} {record.tokens:>13,} {record.gap_percent:>8.4f}% "
            f"{record.fractional_colours:>10,} {record.cuts:>9,} {record.open_nodes:>6} {record.seconds:>7.1f}s"
        )

    def advise(self, rounds: Sequence[Round]) -> None:
        """Once, when a run with no limit has slowed."""
        if self._owes_advice and (advice := on_slowing(rounds)):
            self._owes_advice = False
            self.say(advice)


def on_slowing(rounds: Sequence[Round]) -> str | None:
    last = rounds[-1]
    if not last.gap_percent or last.seconds - rounds[0].seconds < PATIENT_SECONDS or not has_slowed(rounds):
        return None
    unit = 10.0 ** math.floor(math.log10(last.gap_percent))
    return (
        f"The search has slowed at a gap of {last.gap_percent:.4f}%. Ctrl-C keeps the best vocabulary so far and its "
        f"bound, and `gap={math.ceil(last.gap_percent / unit) * unit:.1g}` would have ended the run by now."
    )
