"""The two cut families of Alex Nichol, Finding Optimal Tokenizers."""
