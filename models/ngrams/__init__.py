"""The n-gram path: its features, its scores and its fitting."""
