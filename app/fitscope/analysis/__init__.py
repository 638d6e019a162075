"""Spec and table in, result out: validation, findings, comparison, and the arrays that plots draw."""
