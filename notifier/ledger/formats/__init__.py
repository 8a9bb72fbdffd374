"""The formats that cards are written in, a file for each."""
