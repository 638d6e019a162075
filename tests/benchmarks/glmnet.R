# Seconds that cv.glmnet takes, and its least error: Rscript glmnet.R FILE ROWS COLUMNS FAMILY ALPHA REPEATS [levels]
# FILE holds x by column, then y and, if they are chosen, the folds. With `levels`, the last x is a category.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.numeric(arguments[c(2, 3, 5, 6)])
cells <- matrix(readBin(arguments[1], "double", size[1] * (size[2] + 2)), size[1])
x <- cells[, seq_len(size[2])]
if (length(arguments) > 6) {
  x <- cbind(Matrix(x[, -size[2]], sparse = TRUE), sparse.model.matrix(~ factor(x[, size[2]]))[, -1])
}
y <- cells[, size[2] + 1]
folds <- if (ncol(cells) > size[2] + 1) cells[, size[2] + 2]
seconds <- Inf
for (run in seq_len(size[4])) {
  taken <- system.time(fit <- cv.glmnet(x, y, family = arguments[4], alpha = size[3], nlambda = 100, foldid = folds))
  seconds <- min(seconds, sum(taken[1:2]))
}
cat(seconds, min(fit$cvm))
