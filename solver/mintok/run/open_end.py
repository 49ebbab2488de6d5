"""What a run with no limit tells its user, who may otherwise wait for days or kill it."""

import math
from collections.abc import Sequence

from mintok.run.gap_cause import has_slowed
from mintok.search.record import Round

AT_THE_START = (
    "There is no limit, so the run goes on until it has a proof, which can take very long. Ctrl-C keeps the best "
    "vocabulary so far and its bound, and `gap=0.1` would end the run within 0.1% of the optimum."
)
# A search that ends sooner needs no advice.
PATIENT_SECONDS = 10.0


def on_slowing(rounds: Sequence[Round]) -> str | None:
    last = rounds[-1]
    if not last.gap_percent or last.seconds - rounds[0].seconds < PATIENT_SECONDS or not has_slowed(rounds):
        return None
    unit = 10.0 ** math.floor(math.log10(last.gap_percent))
    return (
        f"The search has slowed at a gap of {last.gap_percent:.4f}%. Ctrl-C keeps the best vocabulary so far and its "
        f"bound, and `gap={math.ceil(last.gap_percent / unit) * unit:.1g}` would have ended the run by now."
    )
