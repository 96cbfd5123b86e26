"""`sana package`: writes a classifier as a wheel that needs no TensorFlow."""
