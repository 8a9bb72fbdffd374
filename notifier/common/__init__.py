"""Helpers that know nothing of newsletters: text, times, errors and TLS."""
