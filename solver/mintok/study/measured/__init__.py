"""A given tokenizer on a text: its words and counts, and the record that a run keeps of them."""
