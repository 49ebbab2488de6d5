"""The live table of rounds, on standard error."""

import sys

from mintok.search.record import Round

_HEADER = f"{'round':>6} {'bound':>13} {'best':>13} {'gap':>9} {'fractional':>10} {'cuts':>9} {'open':>6} {'time':>8}"
# Rounds that change neither bound are shown no more often than this.
QUIET_SECONDS = 2.0


class Progress:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._shown: Round | None = None

    def say(self, message: str) -> None:
        if self.enabled:
            try:
                print(message, file=sys.stderr, flush=True)
            except OSError:
                self.enabled = False  # a closed terminal must not end a long run

    def compiling(self) -> None:
        self.say("Compiling the solver's kernels. They are cached, so only the first run waits for this.")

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
