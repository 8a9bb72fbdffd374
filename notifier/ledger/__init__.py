"""Reading ledgers, and keeping the snapshot of their cards."""
