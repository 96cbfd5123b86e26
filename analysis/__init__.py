"""Metrics, drift and model comparison."""
