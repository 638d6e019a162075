"""What each column is good for, and how the rows depend on each other. docs/rows.md gives the rules."""
