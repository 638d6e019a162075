"""Each plot turns a scene into a chart, which is plain data, off the GUI thread; `drawing` shows it."""
