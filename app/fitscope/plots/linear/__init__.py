"""The plots of OLS, ridge and the lasso."""
