"""The right-hand panel: the answer, what to worry about, the effects, and the rest folded away."""
