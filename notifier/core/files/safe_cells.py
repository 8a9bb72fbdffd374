"""Writing cells that no spreadsheet will run, and reading them back unchanged."""

_ACTIVE = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def defuse(cell: str) -> str:
    """Puts a quote before a cell that a spreadsheet would run as a formula."""
    if cell.startswith(_ACTIVE):
        return f"'{cell}"
    return cell


def restore(cell: str) -> str:
    """Undoes `defuse`."""
    if cell.startswith("'") and cell[1:].startswith(_ACTIVE):
        return cell[1:]
    return cell
