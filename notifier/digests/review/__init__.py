"""Checking, testing and approving a draft."""
