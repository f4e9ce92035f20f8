# Fit the models of cases.json and several.json with rstanarm and lme4, and store what the tests
# compare with. From the project's root, in a UTF-8 locale:
#   Rscript tests/witnesses/regenerate.R [case ...]
# With names it fits those cases only, and keeps the others' results.
library(rstanarm)
library(posterior)

SEED <- 84735
KEPT <- 5000
here <- function(name) file.path("tests", "witnesses", name)
invisible(Sys.setlocale("LC_COLLATE", "C")) # factor levels in Python's order

complete_rows <- function(case) {
  file <- if (is.null(case[["file"]])) file.path("data", paste0(case$data, ".csv")) else case$file
  ids <- unique(unlist(strsplit(as.character(case$group), ":")))
  data <- na.omit(read.csv(file, stringsAsFactors = TRUE)[unique(unlist(c(case$response, case$common, ids)))])
  data[ids] <- lapply(data[ids], factor)
  data
}

# One column of draws for each quantity, under the names that the tests use.
quantities <- function(fit, case) {
  all <- as.matrix(fit)
  out <- all[, seq_along(case$prior_mean), drop = FALSE]
  colnames(out) <- paste0("beta_", seq_len(ncol(out)) - 1)
  predicted <- posterior_predict(fit, as.data.frame(case$new), seed = SEED)
  colnames(predicted) <- paste0("prediction_", seq_len(ncol(predicted)) - 1)
  of_factors <- lapply(case$group, factor_quantities, fit = fit, case = case)
  do.call(cbind, c(list(out, sigma_y = all[, "sigma"], predicted), of_factors))
}

factor_quantities <- function(group, fit, case) {
  all <- as.matrix(fit)
  terms <- fit$glmod$reTrms
  varying <- terms$cnms[[group]]
  labels <- levels(terms$flist[[group]])
  S <- function(i, j) all[, sprintf("Sigma[%s:%s,%s]", group, varying[i], varying[j])]
  q <- length(varying)
  out <- cbind(sigma_0 = sqrt(S(1, 1)))
  if (q == 2) out <- cbind(out, sigma_1 = sqrt(S(2, 2)), rho = S(2, 1) / sqrt(S(1, 1) * S(2, 2)))
  if (identical(case$data, "running") && q == 2) out <- cbind(out, thin_arm = S(1, 1) > 5^2)
  whose <- if (length(case$group) > 1) sprintf("[%s]", group) else ""
  colnames(out) <- paste0(colnames(out), whose)
  b <- all[, sprintf("b[%s %s:%s]", varying, group, rep(gsub(" ", "_", labels), each = q))]
  colnames(b) <- sprintf("b_%d%s[%s]", seq_len(q) - 1, whose, rep(labels, each = q))
  cbind(out, b)
}

describe <- function(x) {
  x <- matrix(x, ncol = 4)
  p <- c(0.1, 0.5, 0.9)
  values <- c(mean(x), sd(x), quantile(x, p), mcse_mean(x), mcse_sd(x), mcse_quantile(x, p))
  statistics <- c("mean", "sd", "q10", "q50", "q90")
  setNames(signif(values, rep(c(6, 3), each = 5)), c(statistics, paste0("mcse_", statistics)))
}

# PSIS is not to be trusted on rows with a high Pareto k, so the sum without them is stored too.
# Rows share their draws, so its error comes from the summed weights, not from each row's own.
elpd <- function(fit) {
  loo <- suppressWarnings(loo(fit, save_psis = TRUE, cores = 1))
  sound <- loo$diagnostics$pareto_k < 0.5
  influence <- 4 * KEPT * rowSums(weights(loo$psis_object, log = FALSE)[, sound])
  list(all_rows = loo$estimates["elpd_loo", 1], unsound_rows = I(which(!sound) - 1),
       sound_rows = sum(loo$pointwise[sound, "elpd_loo"]), mcse = mcse_mean(matrix(influence, ncol = 4)))
}

reml <- function(formula, data) {
  fit <- lme4::lmer(formula, data, control = lme4::lmerControl(optimizer = "bobyqa"))
  S <- lme4::VarCorr(fit)[[1]]
  list(beta = unname(lme4::fixef(fit)), beta_se = unname(sqrt(diag(as.matrix(vcov(fit))))),
       sigma_y = sigma(fit), sd = I(unname(attr(S, "stddev"))),
       rho = I(attr(S, "correlation")[lower.tri(S)]), singular = lme4::isSingular(fit))
}

read <- function(name, ...) jsonlite::read_json(here(name), ...)
as_vectors <- function(x) { # arrays stay arrays, also of one number or none
  if (!is.list(x)) x else if (is.null(names(x))) I(as.numeric(x)) else lapply(x, as_vectors)
}
cases <- c(read("cases.json", simplifyVector = TRUE), read("several.json", simplifyVector = TRUE))
chosen <- if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(cases)
if (!all(chosen %in% names(cases))) stop("The cases are: ", toString(names(cases)))
summaries <- read.csv(here("rstanarm.csv"))
fits <- as_vectors(read("r_fits.json"))
fits$versions <- sapply(c("rstanarm", "lme4"), packageDescription, fields = "Version", simplify = FALSE)
for (name in chosen) {
  case <- cases[[name]]
  data <- complete_rows(case)
  grouped <- !is.null(case$group)
  formula <- reformulate(c(unlist(case$common), sprintf("(%s | %s)", case$varying, case$group)), case$response)
  arguments <- list(formula, data = data, chains = 4, cores = 1, iter = KEPT + 1000, warmup = 1000,
                    seed = SEED, refresh = 0, adapt_delta = 0.99,
                    prior_intercept = normal(case$prior_mean[1], case$prior_sd[1]),
                    prior_aux = exponential(case$sigma_rate))
  if (length(case$common)) arguments$prior <- normal(case$prior_mean[-1], case$prior_sd[-1])
  fit <- do.call(if (grouped) "stan_glmer" else "stan_glm", arguments) # decov(1, 1, 1, 1) by default
  described <- t(apply(quantities(fit, case), 2, describe))
  summaries <- rbind(summaries[summaries$case != name, ],
                     data.frame(case = name, quantity = rownames(described), described))
  fits[[name]] <- list(divergences = rstan::get_num_divergent(fit$stanfit), elpd = elpd(fit))
  if (length(case$group) == 1 && case$data != "running") fits[[name]]$lme4 <- reml(formula, data)
  write.csv(summaries, here("rstanarm.csv"), row.names = FALSE, na = "")
  jsonlite::write_json(fits, here("r_fits.json"), auto_unbox = TRUE, digits = 5, pretty = TRUE)
  message(name, " is done")
}
