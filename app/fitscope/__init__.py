"""Explore regression by point and click."""

__version__ = "1.0.0"
