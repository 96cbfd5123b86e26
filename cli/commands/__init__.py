"""One module a command, with `add_flags` and `handle`. Its docstring is its line of help."""
