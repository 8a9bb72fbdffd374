"""Writing cells that no spreadsheet will run, and reading them back unchanged."""

_ACTIVE = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def defuse(cell: str) -> str:
    """Puts a quote before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.startswith(_ACTIVE) else cell


def restore(cell: str) -> str:
    """Undoes `defuse`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_ACTIVE) else cell
