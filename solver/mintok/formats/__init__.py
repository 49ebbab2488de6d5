"""Tokenizers in files: mintok's own saved form (saved.py), and other libraries' formats (importing.py)."""
