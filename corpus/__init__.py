"""Readers, the word splitter, word lists and word vectors."""
