"""Models of assumptions about all points: explicit functions and sets, and finite conditions."""
