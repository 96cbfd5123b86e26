"""The classifier: its attention path, its n-gram path and how they are mixed."""
