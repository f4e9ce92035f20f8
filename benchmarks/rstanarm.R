# Time one rstanarm fit. `processes.Bench.rstanarm` writes the JSON file that is the one argument.
library(rstanarm)

job <- jsonlite::read_json(commandArgs(trailingOnly = TRUE), simplifyVector = TRUE)
slopes <- if (length(job$means) > 1) normal(job$means[-1], job$sds[-1]) else normal()
seconds <- system.time(
  fit <- stan_glmer(as.formula(job$formula), job$table, prior = slopes,
                    prior_intercept = normal(job$means[1], job$sds[1]),
                    prior_aux = exponential(job$rate), prior_covariance = decov(1, 1, 1, 1),
                    chains = 4, cores = 1, warmup = min(job$draws, 1000),
                    iter = job$draws + min(job$draws, 1000), seed = 84735, refresh = 0)
)[["elapsed"]]
cat(sprintf('{"seconds": %f, "ess": %f, "divergences": %d}\n', seconds,
            min(apply(as.array(fit), 3, posterior::ess_bulk)), rstan::get_num_divergent(fit$stanfit)))
