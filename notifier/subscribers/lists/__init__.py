"""Reads a list of subscribers from someone else's file. Each column is understood, or we ask about it.

The file is read twice, by `list_tables`. The first time, `list_survey` counts each column's values. The table
in `column_rules` then gives every column a meaning, `column_plan` adds the answers that were given, and
`open_questions` finds what is still open. If nothing is, `row_reading` makes a person of each row, and
`scratch_table` holds the result until `list_storing` stores it.
"""
