"""The built-in ledger: importing, editing and exporting its cards."""
