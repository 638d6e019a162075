# Writes the R files of this folder. It needs the package haven.
trial <- data.frame(
  dose = c(0.5, NA, 2), visits = c(1L, 2L, NA), cured = c(TRUE, NA, FALSE), town = c("Zürich", NA, "Köln"),
  grade = factor(c("low", "high", NA), c("low", "mid", "high"), ordered = TRUE),
  day = as.Date(c("1850-03-01", NA, "2024-01-31")), seen = as.POSIXct(c("2024-01-31 08:30:00", NA, NA), tz = "UTC"),
  wait = as.difftime(c(1.5, 2, NA), units = "mins"), row.names = c("ann", "bo", "cy")
)
attr(trial$dose, "label") <- "Dose, in mg"
trial$smokes <- haven::labelled_spss(c(2, 9, 1), c(yes = 1, no = 2, refused = 9), na_values = 9)
trial$lists <- list(1, 1:2, "a")
saveRDS(trial, "trial.rds")
sales <- ts(c(3, 5, 4, 6), start = c(2020, 11), frequency = 12)
grid <- matrix(1:4, 2, dimnames = list(NULL, c("a", "b")))
bytes <- as.raw(1:3)
model <- glm(b ~ a, poisson, data.frame(grid))
save(trial, sales, grid, bytes, model, file = "workspace.RData", compress = "xz")
