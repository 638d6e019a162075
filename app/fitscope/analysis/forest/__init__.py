"""The result of a random forest, and experiments on it."""
