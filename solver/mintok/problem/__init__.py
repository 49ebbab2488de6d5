"""The colours and edges of a text, and its token count under a vocabulary."""
