"""The window once a table is open: the sidebar, the tabs and the result."""
