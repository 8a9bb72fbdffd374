"""Compares a read of the ledger with the snapshot, and stores the difference."""
