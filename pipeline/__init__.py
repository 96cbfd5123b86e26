"""The TFX graph and its runners."""
