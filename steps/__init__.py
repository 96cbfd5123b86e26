"""What each step of a training does. The TFX executors and the direct runner both call these."""
