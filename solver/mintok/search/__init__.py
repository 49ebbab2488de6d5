"""The cutting-plane loop and its tree."""
