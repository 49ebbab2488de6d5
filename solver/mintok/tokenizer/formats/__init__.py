"""Other tokenizers, each opened, split and counted by its own library."""
