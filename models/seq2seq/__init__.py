"""The encoder-decoder: its network and its search."""
