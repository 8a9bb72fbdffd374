"""Reading the files that people bring, as they saved them. Both importers share this."""

# How many levels a record may be nested.
MOST_DEPTH = 32
