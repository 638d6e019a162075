"""Linear models, arrays in and arrays out. A matrix of rows is laid out columns × rows."""
