"""The tabs in the middle."""
