"""The plots of a forest."""
