"""What the report of a run adds when `mintok gap` made it: the measured tokenizer's losses."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from mintok.display import show_text
from mintok.run.result import Result
from mintok.study.measured.gap_record import WordLoss, read_record
from mintok.study.report import drawing
from mintok.study.report.page import Page, Plot
from mintok.study.report.tables import Column, Table
from mintok.study.report.token_tables import WORDS_SHOWN
from mintok.study.report.tokens import Tokens, few_excerpts, with_hex
from mintok.tokenizer.encoders import Encoder

LOSSES_CAPTION = (
    "Extra tokens, as a share of the lower bound. The encoder's loss would go if the same vocabulary wrote each word "
    "in the fewest tokens. The vocabulary's would go with the best vocabulary found, and the rest may go too."
)
_SOURCES_CAPTION = "The best vocabulary is for all the sources together. No vocabulary gets below a source's pretokens."
# Beside the measured tokenizer's, the run's own lines must say whose they are.
_RELABELLED = {"tokens": "best vocabulary", "BPE": "BPE trained here", "SHA-256": "text's SHA-256"}


def with_gap(page: Page, folder: Path, result: Result) -> Page:
    gap, losses = read_record(folder)
    if (gap.scope["input_sha256"], gap.best_tokens) != (result.scope["input_sha256"], result.tokens):
        raise ValueError("gap.json belongs to another run")
    tokenizer = {key: show_text(value) for key, value in gap.tokenizer.items()}
    facts = {
        "tokenizer": "{name}: {kind} of size {size:,}, counted by {library}".format(size=gap.vocab_size, **tokenizer),
        "its SHA-256": tokenizer["sha256"],
        "its tokens": f"{gap.tokens:,} by its encoder; {gap.fewest_tokens:,} at the fewest with its vocabulary",
        "covered": f"{show_text(gap.covers)}; {gap.learned_slots:,} learned slots",
    }
    if gap.warnings:
        facts["warning"] = show_text(". ".join(gap.warnings))
    counts = (gap.tokens, gap.fewest_tokens, gap.best_tokens, gap.lower_bound)
    loss = drawing.Loss(tokenizer["name"], *counts, is_proved=gap.status == "optimal")
    own_tables = [_words(losses, result.tokenizer.encoder, result.scope["pretokenizer"] == "none")]
    if gap.sources:
        keys = ("characters", "pretokens", "tokens", "fewest_tokens", "best_tokens")
        columns = [Column("name", "source"), *(Column(key, "its encoder") if key == "tokens" else key for key in keys)]
        rows = [[source[key] for key in ("name", *keys)] for source in gap.sources]
        own_tables.append(Table("sources", "By source", _SOURCES_CAPTION, columns, rows))
    return dataclasses.replace(
        page,
        title=f"{tokenizer['name']} on {show_text(result.text['name'])}",
        lead=f"It writes the text in {gap.tokens:,} tokens, {gap.gap_percent:.2f}% above the lower bound of "
        f"{gap.lower_bound:,}. {gap.describe_losses()}",
        facts=facts | {_RELABELLED.get(label, label): line for label, line in page.facts.items()},
        plots=[
            Plot("losses", "The encoder's loss and the vocabulary's", LOSSES_CAPTION, drawing.losses([loss])),
            *page.plots,
        ],
        tables=[*own_tables, *(table for table in page.tables if table.name != "sources" or not gap.sources)],
    )


def _words(losses: Sequence[WordLoss], best: Encoder, is_unsplit: bool) -> Table:
    rows, shown = [], set(few_excerpts((b"".join(loss.own) for loss in losses), is_unsplit))
    for count, own, fewest in losses:
        if (word := b"".join(own)) in shown:
            ours = best.segment(word)
            lost = (count * (len(own) - len(fewest)), count * (len(fewest) - len(ours)))
            rows.append((*with_hex(word), Tokens(own), Tokens(fewest), Tokens(ours), count, *lost))
    keys = ("word", "hex", "own", "fewest", "best", "count", "encoder_loss", "vocabulary_loss")
    caption = (
        "By the tokens lost over the whole text. Words are as the tokenizer normalises them, without marks like ##."
    )
    return Table("losing-words", "The words on which the tokenizer loses most", caption, keys, rows, WORDS_SHOWN)
