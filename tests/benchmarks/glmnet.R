# Seconds that cv.glmnet takes: Rscript glmnet.R FILE ROWS COLUMNS ALPHA REPEATS. FILE holds x by column, then y.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.numeric(arguments[2:5])
cells <- matrix(readBin(arguments[1], "double", size[1] * (size[2] + 1)), size[1])
x <- cells[, seq_len(size[2])]
y <- cells[, size[2] + 1]
seconds <- replicate(size[4], sum(system.time(cv.glmnet(x, y, alpha = size[3], nlambda = 100, nfolds = 10))[1:2]))
cat(min(seconds))
