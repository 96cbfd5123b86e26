"""Writes a model as a SavedModel."""
