"""The language in which readers are addressed: its catalogues, plurals, dates and numbers."""
