"""Finds hints for the checker. Nothing here is trusted: a fault can only widen a certificate."""
