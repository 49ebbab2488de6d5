"""The report of a comparison."""

from mintok.display import show_text
from mintok.study.compare import Comparison
from mintok.study.report.page import Page, warning_fact
from mintok.study.report.split_plots import split_plot


def comparison_page(comparison: Comparison) -> Page:
    split = comparison.split
    return Page(
        title=f"{show_text(comparison.training.name)} at vocabulary size {comparison.vocab_size:,}",
        lead=split.describe() if split else "Each method beside the best vocabulary found and its bound.",
        facts=warning_fact(comparison.warnings),
        plots=[split_plot({"": [split]})] if split else [],
        tables=list(comparison.tables()),
    )
