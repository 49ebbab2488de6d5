"""Cuts on the parity of two colours: links to the words, and odd cycles."""
