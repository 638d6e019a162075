"""The layout of a table: which rows are titles, the header, data and totals."""
