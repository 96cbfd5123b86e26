"""A small server that speaks the predict, status and metadata parts of TF Serving."""
