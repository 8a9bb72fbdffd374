"""The work that is due, whether it runs once or in the background."""
