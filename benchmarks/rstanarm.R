# Time one rstanarm fit of the lecture's models: Rscript benchmarks/rstanarm.R intercepts|slopes DRAWS
library(rstanarm)

arguments <- commandArgs(trailingOnly = TRUE)
formula <- list(intercepts = net ~ age + (1 | runner), slopes = net ~ age + (age | runner))[[arguments[1]]]
running <- na.omit(read.csv("data/running.csv")[c("runner", "age", "net")])
seconds <- system.time(
  fit <- stan_glmer(formula, running, prior_intercept = normal(100, 10), prior = normal(2.5, 1),
                    prior_aux = exponential(0.072), prior_covariance = decov(1, 1, 1, 1),
                    chains = 4, cores = 1, iter = 2 * as.integer(arguments[2]), seed = 84735, refresh = 0)
)[["elapsed"]]
cat(sprintf('{"seconds": %f, "ess": %f, "divergences": %d}\n', seconds,
            min(apply(as.array(fit), 3, posterior::ess_bulk)), rstan::get_num_divergent(fit$stanfit)))
