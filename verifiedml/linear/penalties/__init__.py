"""The penalties on w. Each file has one's value and derivatives, as estimates and as bounds."""
