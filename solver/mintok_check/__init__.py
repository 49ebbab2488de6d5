"""The certificate checker. It imports nothing from the solver, and computes in integers alone.

To doubt a proof, read docs/certificate.md and `reference`, which stands alone and checks every rule, slowly. The rest
is the fast checker, which `entry` puts together from four parts:

    proof/      the token count and the bound, from the word counts
    text/       those counts, from the text; `origin` tests what the scope says of it, and `listing` finds its files
    ties/       a run's other files, against its certificate
    statement   the verdict in words and as JSON, which `command` prints

Read the proof in this order: `claim`; the problem, in `scope`, `words` and `objective`; the candidates and the count,
in `substrings`, `segmentation` and `merging`; the rows, in `rules`, `links`, `blocks` and `cuts`; the bound under any
encoder, in `bound`, `tree` and `enumeration`; and that on lists of merges, in `merge_bound`.

The proof also rests on `reading` and `fields` for the JSON, on `integers` against overflow, and on `patterns` for the
forbidden ones. `limits` can only end a check with a refusal.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mintok_check.entry import check_bytes, check_certificate, check_run, read_claim, read_word_counts
    from mintok_check.errors import Refused, Rejected
    from mintok_check.limits import Limits
    from mintok_check.proof.claim import Verdict

__all__ = [
    "Limits",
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
