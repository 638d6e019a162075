"""The results of OLS, ridge and the lasso."""
