"""How a word list's entries fared, and what the model leans on instead."""
