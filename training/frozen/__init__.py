"""The default model's training: encode, solve, refine and score."""
