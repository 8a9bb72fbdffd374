"""Proof that what a release stored, and what programs were written against, still works."""
