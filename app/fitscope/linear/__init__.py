"""Linear models, arrays in and arrays out. A matrix of rows holds a column of the table in each of its lines."""
