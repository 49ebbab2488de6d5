"""What is asked: the scope, the objective, and the index of substrings that every other part reads."""
