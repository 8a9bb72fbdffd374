"""Looks at a database or a catalogue that it has never seen, and proposes the [ledger] section."""
