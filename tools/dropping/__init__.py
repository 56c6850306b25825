"""Each claim's hypotheses, and what becomes of the claim without one. See docs/contributing.md."""
