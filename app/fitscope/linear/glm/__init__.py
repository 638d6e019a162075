"""Logistic, multinomial and Poisson regression. The fit to all rows and those of the folds advance together."""
