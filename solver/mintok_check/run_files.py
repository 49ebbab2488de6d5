"""The files of a run, which are no part of any text. The solver's listing of a folder and the checker's must agree."""

# A folder with one of these holds a run.
RUN_MARKS = {"checkpoint.npz", "certificate.json.gz"}
RUN_FILES = {
    *RUN_MARKS,
    "result.json",
    "rounds.csv",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "gap.json",
    "special_tokens_map.json",
    "report.html",
    "report",
    "id_map.json",
    "new_tokens.json",
}
