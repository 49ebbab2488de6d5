"""What is usually done in place of solving: BPE and its variants (practices.py), WordPiece and Unigram."""
