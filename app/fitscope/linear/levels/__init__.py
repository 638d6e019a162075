"""A category of very many levels. Its own block of the cross-products is diagonal, so it is eliminated first."""
