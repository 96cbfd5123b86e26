"""Keras layers, losses, the training loop and counterfactual adaptation."""
