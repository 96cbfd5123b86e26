"""Pretrained BERT-architecture models: loading, WordPiece, the encoder and entity tagging."""
