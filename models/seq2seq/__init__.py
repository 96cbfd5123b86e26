"""The encoder-decoder: its network, search, rows and training."""
