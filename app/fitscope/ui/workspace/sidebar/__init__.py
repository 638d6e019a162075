"""The controls on the left: columns, the model, validation and the sandbox."""
