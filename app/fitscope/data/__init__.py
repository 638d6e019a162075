"""Tables: reading files, the kinds of columns, and the terms that linear models make of them."""
