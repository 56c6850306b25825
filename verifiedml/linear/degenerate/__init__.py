"""Objectives with many minimisers or none. These modules propose; `checker` proves."""
