"""What everything else builds on: pure concepts, the readers' language, and reading people's files."""
