"""The certificate checker. It imports nothing from the solver, and computes in integers alone.

Read the proof in this order: `words`, `substrings`, `segmentation`, `rules`, `links`, `cuts`, `bound`, `enumeration`,
`tree`, `claim`. `integers` has the guard against overflow. The rest reads files, keeps to the budget, recounts a text
and words the verdict.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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


def __getattr__(name: str) -> Any:
    """NumPy loads only when there is something to check, since every `mintok` command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mintok_check import entry

    return getattr(entry, name)
