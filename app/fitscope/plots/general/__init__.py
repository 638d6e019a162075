"""The plots of any model, and of the table itself."""
