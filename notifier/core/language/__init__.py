"""The language in which readers are addressed: its translations, plurals, dates and numbers."""
