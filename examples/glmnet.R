# R's glmnet behind the audit's JSON-lines protocol. It needs the packages glmnet and jsonlite.
#   verifiedml audit --command "Rscript examples/glmnet.R" --loss ridge --l1-ratio 1 --mean-loss
# For --loss logistic, add --labels 0,1. With the argument "standardize", glmnet keeps that default.
suppressPackageStartupMessages(library(glmnet))
library(jsonlite)

FAMILIES <- c(ridge = "gaussian", logistic = "binomial", poisson = "poisson",
              multinomial = "multinomial")

fit <- function(request) {
  family <- FAMILIES[request$loss]
  if (is.na(family)) return(list(refused = paste("glmnet has no loss", request$loss)))
  if (ncol(request$X) < 2) return(list(refused = "glmnet needs two features"))
  bounds <- if (is.null(request$bounds)) c(NA, NA) else request$bounds
  model <- glmnet(
    if (request$sparse) Matrix::Matrix(request$X, sparse = TRUE) else request$X,
    request$y,
    family = family,
    weights = request$sample_weight,
    alpha = request$l1_ratio,
    lambda = request$lam,
    intercept = request$intercept,
    lower.limits = if (is.na(bounds[1])) -Inf else bounds[1],
    upper.limits = if (is.na(bounds[2])) Inf else bounds[2],
    standardize = "standardize" %in% commandArgs(),
    thresh = 1e-16
  )
  if (model$jerr != 0) return(list(converged = FALSE))
  w <- if (is.list(model$beta)) t(sapply(model$beta, as.vector)) else as.vector(model$beta)
  list(w = w, b = as.vector(model$a0))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  answer <- tryCatch(fit(fromJSON(line)), error = function(e) list(refused = conditionMessage(e)))
  cat(toJSON(answer, digits = I(17), auto_unbox = TRUE), "\n", sep = "")
  flush(stdout())
}
