"""Writing cells that no spreadsheet will run, and reading them back unchanged."""

_ACTIVE = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def defuse(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_ACTIVE) else cell


def restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_ACTIVE) else cell
