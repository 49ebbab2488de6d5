"""The report of a comparison."""

from mintok.display import show_text
from mintok.study.compare import Comparison
from mintok.study.report.page import Page
from mintok.study.report.split_plots import split_plot


def comparison_page(comparison: Comparison) -> Page:
    split, title = (
        comparison.split,
        f"{show_text(comparison.training.name)} at vocabulary size {comparison.vocab_size:,}",
    )
    return Page(
        title=title,
        lead=split.describe() if split else "Each method beside the best vocabulary found and its bound.",
        facts={"warning": show_text(". ".join(comparison.warnings)).replace("`", "")} if comparison.warnings else {},
        plots=[split_plot({"": [split]})] if split else [],
        tables=list(comparison.tables()),
    )
