"""Cards, from a ledger to the stored snapshot: sources, formats, mapping, records and the scan."""
