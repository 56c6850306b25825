"""Arithmetic that accounts for rounding. Nothing here knows about learning."""
