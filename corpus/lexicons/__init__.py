"""Word lists and glossaries: reading them, and finding their entries in texts."""
