"""The theorem suite: one file a theorem, written with public names only."""
