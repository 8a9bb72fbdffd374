"""Subscribers: their consent, their choices, and their leaving."""
