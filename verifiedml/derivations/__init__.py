"""LaTeX derivations, checked step by step."""
