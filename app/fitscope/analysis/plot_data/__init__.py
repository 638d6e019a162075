"""The arrays that plots draw. Each function raises NotApplicable, with the reason, if its picture does not exist."""
