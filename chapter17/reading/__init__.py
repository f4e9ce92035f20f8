"""A file becomes a table.

In comes the path of a text file or workbook (`tables.read_table`), or the name of one of the
course's data sets (`datasets.load`). Out goes a ``pandas.DataFrame``, or an error that names the
option which settles a doubt. Start with `tables`: it takes rows from `formats`, has `cells` type
the columns, and asks `summaries` about totals.
"""
