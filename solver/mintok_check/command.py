"""The command line of `python -m mintok_check` and `mintok verify`."""

import argparse
import json
import sys

from mintok_check.claim import Verdict
from mintok_check.entry import check_run
from mintok_check.fields import Rejected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a run's folder, or a certificate file")
    parser.add_argument("--text", nargs="+", default=[], metavar="INPUT", help="rebuild the word counts from the text")
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")


def run(args: argparse.Namespace) -> int:
    try:
        verdict = check_run(args.folder, args.text)
    except Rejected as reason:
        print(f"rejected: {reason}", file=sys.stderr)
        if args.json:
            print(json.dumps({"valid": False, "tokens": None, "lower_bound": None, "reason": str(reason)}))
        return 1
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if args.json:
        optimal = verdict.tokens == verdict.lower_bound
        print(json.dumps({"valid": True, "optimal": optimal, "text_checked": bool(args.text), **verdict._asdict()}))
    print(_describe(verdict, bool(args.text)), file=sys.stderr if args.json else sys.stdout)
    return 0


def _describe(verdict: Verdict, text_checked: bool) -> str:
    scope = verdict.scope
    limits = [f" of at most {scope['max_token_length']} bytes"] * (scope["max_token_length"] is not None)
    limits += [f" that occurs at least {scope['min_count']} times"] * (scope["min_count"] > 1)
    if verdict.tokens == verdict.lower_bound:
        claim = f"{verdict.tokens:,} tokens is optimal"
    else:
        claim = f"{verdict.tokens:,} tokens, and no vocabulary has fewer than {verdict.lower_bound:,}"
    if text_checked:
        counts = f"were rebuilt from the text, with the pattern {json.dumps(scope['pattern'])}"
    else:
        counts = "were taken as given; --text rebuilds them from the text"
    specials = f" with the special tokens {json.dumps(scope['special_tokens'])}" * bool(scope["special_tokens"])
    return (
        f"valid: at size {verdict.vocab_size:,}{specials}, {claim}.\n"
        f"The candidates are every substring{''.join(limits)} within a word.\nThe word counts {counts}."
    )
