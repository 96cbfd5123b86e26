"""Configuration, errors, events and the run folder. Nothing here imports TensorFlow."""
