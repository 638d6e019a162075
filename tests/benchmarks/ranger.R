# The part of forest.py that runs in R.
#   Rscript ranger.R export NAME TARGET OUT.csv                  writes one of mlbench's tables, the target last
#   Rscript ranger.R time TABLE.bin ROWS CLASSES TREES M SPLIT   prints the error and the CPU seconds of each kind of work
arguments <- commandArgs(trailingOnly = TRUE)

if (arguments[1] == "export") {
  table <- get(data(list = arguments[2], package = "mlbench"))
  features <- table[names(table) != arguments[3]]
  write.csv(cbind(features, as.integer(table[[arguments[3]]]) - 1), arguments[4], row.names = FALSE)
  quit()
}

library(ranger)
numbers <- as.integer(arguments[3:7])
cells <- matrix(readBin(arguments[2], "double", file.size(arguments[2]) / 8), nrow = numbers[1], byrow = TRUE)
x <- cells[, -ncol(cells)]
colnames(x) <- paste0("x", seq_len(ncol(x)))
y <- if (numbers[2] > 0) factor(cells[, ncol(cells)]) else cells[, ncol(cells)]

seconds <- function(work) sum(system.time(work)[1:2])
fit <- function(importance) {
  ranger(x = x, y = y, num.trees = numbers[3], mtry = numbers[4], min.node.size = numbers[5] - 1,
         importance = importance, num.threads = 1, seed = 1, verbose = FALSE)
}
growing <- seconds(forest <- fit("none"))
predicting <- seconds(predict(forest, x, num.threads = 1, verbose = FALSE))
cat(forest$prediction.error, growing, predicting, seconds(fit("permutation")) - growing)
