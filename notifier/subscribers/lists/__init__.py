"""Reads a list of subscribers from someone else's file.

`survey` reads the file and counts each column's values. `plan` decides what every column means, by way of
`columns` and `origins`. `rows` applies that to each row, and `staging` holds the result until it is stored.
"""
