"""How a model is made: annotate, fit, adapt and calibrate."""
