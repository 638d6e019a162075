"""The plots that fit other models, or the same one to other rows."""
