"""The one-way flow: changes go into the session, and feeds come out."""
