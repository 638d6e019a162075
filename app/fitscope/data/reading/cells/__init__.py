"""Cell types: columns of cells into numbers, dates and labels."""
