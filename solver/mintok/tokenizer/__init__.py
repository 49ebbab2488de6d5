"""A tokenizer is a pretokenizer, tokens with their ids, and an encoder. Start at core.py and encoders.py."""
