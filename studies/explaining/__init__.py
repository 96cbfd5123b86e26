"""Explanations: ways to rank the words of a text, and tests of what a ranking is worth."""
