"""A run's versions: what is stored, the publishing checks, and the migrations."""
