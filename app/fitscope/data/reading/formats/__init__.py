"""File formats: bytes into a grid of cells."""
