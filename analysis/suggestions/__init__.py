"""What to do next: texts to label, labels to check, and words to add or drop."""
