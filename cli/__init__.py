"""The `sana` command."""
