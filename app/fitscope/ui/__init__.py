"""The window. Controls change the session; the session runs jobs; panels and plots show what those deliver."""
