"""What shows before a table is open. It needs Qt alone, so it comes up at once."""
