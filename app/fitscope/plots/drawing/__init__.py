"""Shows any chart with pyqtgraph, on screen or off, and turns the mouse into the changes that the chart offers."""
