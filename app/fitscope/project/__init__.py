"""What the user has done: the table and its edits, the current and pinned models, the view; undoing and saving."""
