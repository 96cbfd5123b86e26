"""What a model is: layers, encoders, the classifier and the encoder-decoder. No fitting."""
