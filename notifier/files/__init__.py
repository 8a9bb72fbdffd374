"""Reading the files that people bring, as they saved them. Both importers share this."""
