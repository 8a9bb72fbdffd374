"""Backups, restores and moves to another database."""
