"""The certificate checker. It shares no code with the solver, and computes in integers alone.

Read the proof in this order: `words`, `substrings`, `segmentation`, `rules`, `cuts`, `bound`, `enumeration`, `tree`,
`claim`. `integers` has the guard against overflow. The rest reads files, keeps to the budget and words the verdict.
"""

from mintok_check.claim import Verdict
from mintok_check.entry import check_bytes, check_certificate, check_run, read_claim, read_word_counts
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
