"""Where a ledger can live. Each file reads one kind."""
