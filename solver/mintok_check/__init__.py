"""The certificate checker. It shares no code with the solver and computes in Python integers alone.

Read it in this order: `fields`, `words`, `rules`, `bound`, `enumeration`, `tree`, `claim`.
`text` is needed only to recount a text.
"""

from mintok_check.claim import Verdict, check_bytes, check_certificate, check_run, read_claim, read_word_counts
from mintok_check.fields import Refused, Rejected

__all__ = [
    "Refused",
    "Rejected",
    "Verdict",
    "check_bytes",
    "check_certificate",
    "check_run",
    "read_claim",
    "read_word_counts",
]
