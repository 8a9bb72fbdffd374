"""Measurements and fault runs, outside the quick tests. Everything here stays on loopback."""
