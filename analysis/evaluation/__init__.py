"""A model's answers to texts, their metrics, and how two models differ."""
