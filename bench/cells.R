# The calls that bench/sweep.R and bench/growth.R time. `cells` has a row for each, and
# prepare_call() builds its arguments from draw_data() and draw_design().

# Each maps uniform variables to losses, so that the models' losses are correlated.
shapes <- list(
  continuous = function(u) u^2, tied = function(u) round(u^2, 1),
  rare = function(u) (u > 0.99) + 0
)
risks <- list(
  mean = expected_loss(), var = value_at_risk(0.9), cvar = cvar(0.9),
  interval = var_interval(0.6, 0.95), spectral = weighted_risk(function(p) 2 * p),
  shifted = under_shift(cvar(0.5), 2), gini = gini()
)
draw_ids <- function(n) sample(n %/% 5, n, replace = TRUE)
draw_groups <- function(n) factor(sample(sqrt(n) %/% 1, n, replace = TRUE))
designs <- list(
  iid = function(n) list(),
  id = function(n) list(id = draw_ids(n), per_id = "rows"),
  per_id = function(n) list(id = draw_ids(n), per_id = "mean"),
  weights = function(n) list(weights = runif(n, 0.2, 2), max_weight = 2),
  id_weights = function(n) list(id = sample(n) %/% 5, weights = runif(n, 0.2, 2), max_weight = 10),
  mix = function(n) list(group = sample(c("a", "b"), n, TRUE), mix = c(a = 0.3, b = 0.7)),
  mix_id = function(n) {
    id <- draw_ids(n)
    list(group = id %% 2, mix = c(`0` = 0.3, `1` = 0.7), id = id, per_id = "rows")
  },
  anytime = function(n) list(method = anytime()),
  max_lag = function(n) list(max_lag = 3),
  population_size = function(n) list(population_size = 10 * n),
  proxy = function(n) list(proxy = runif(n))
)
# Timed only in the variants that name them.
variant_designs <- list(
  best = function(n) list(id = draw_ids(n), per_id = "best"),
  per_id_function = function(n) list(id = draw_ids(n), per_id = function(x) x[[1]]),
  unequal_ids = function(n) {
    # The cluster sizes follow Zipf's law.
    id <- ceiling((n / 5)^runif(n))
    list(id = id, weights = runif(n, 0.2, 2), max_weight = 2 * max(tabulate(id)))
  },
  counts = function(n) list(counts = sample(1000, n, TRUE)),
  groups = function(n) list(group = draw_groups(n)),
  lag_groups = function(n) list(group = draw_groups(n), max_lag = 3),
  strata = function(n) {
    group <- draw_groups(n)
    list(group = group, mix = prop.table(table(group)))
  }
)
draw_design <- function(name, n) c(designs, variant_designs)[[name]](n)

draw_data <- function(n, shape) {
  latent <- rnorm(n)
  losses <- shapes[[shape]](pnorm((latent + matrix(rnorm(3 * n), n) / 2) / sqrt(1.25)))
  scores <- plogis(rnorm(n) - 2 * latent)
  if (shape == "tied") scores <- round(scores, 2)
  is_event <- runif(n) < if (shape == "rare") scores^20 else scores
  list(
    losses = losses, scores = scores, is_event = is_event, time = sort(rep_len(1:10, n)),
    table = data.frame(truth = is_event, estimate = scores > 0.5),
    metrics = c("bal_accuracy", "f_meas")
  )
}

# A target that about meets the bound, so that no test ends early.
choose_target <- function(losses, risk) {
  min(0.99, risk_bound(losses, risk, support = c(0, 1), delta = 0.001)$bound)
}

# Each returns the arguments of a call, other than those of the design.
verbs <- list(
  risk_bound = function(data, risk) list(data$losses, risk, support = c(0, 1)),
  risk_ci = function(data, risk) list(data$losses, risk, support = c(0, 1)),
  cdf_bound = function(data, risk) list(data$losses, support = c(0, 1), sides = 2),
  certify = function(data, risk) {
    list(data$losses, risk, choose_target(data$losses[, 1], risk), support = c(0, 1))
  },
  risk_compare = function(data, risk) list(data$losses, risk, support = c(0, 1)),
  unpaired = function(data, risk) list(data$losses, risk, support = c(0, 1), paired = FALSE),
  tolerance_interval = function(data, risk) list(data$losses, 0.9),
  metric_ci = function(data, risk) list(data$table, "truth", "estimate", data$metrics),
  metric_compare = function(data, risk) {
    table <- cbind(data$table, model = gl(2, 1, nrow(data$table)))
    table$case <- (seq_len(nrow(table)) + 1L) %/% 2L
    table$truth <- table$truth[2L * table$case]
    list(table, "truth", "estimate", data$metrics, model = "model", id = "case")
  },
  certify_metrics = function(data, risk) {
    criteria <- lapply(data$metrics, function(name) call(">=", as.name(name), 0.5))
    c(list(data$table), criteria, truth = "truth", estimate = "estimate")
  },
  risk_monitor = function(data, risk) {
    target <- choose_target(data$losses[, 1], risk)
    list(data$losses[, 1], risk, target, support = c(0, 1), time = data$time)
  },
  calibrate_abstention = function(data, risk) {
    target <- choose_target(data$losses[data$scores > 0.3, 1], risk)
    list(data$scores, data$losses[, 1], risk, target, support = c(0, 1))
  },
  calibrate_threshold = function(data, risk) {
    target <- choose_target(data$scores[data$is_event] <= 0.2, risk)
    list(data$scores, data$is_event, risk, loss = "false_negative", target = target)
  }
)

cells <- expand.grid(
  verb = names(verbs), risk = names(risks), design = names(designs), shape = names(shapes),
  stringsAsFactors = FALSE
)
has_verb <- function(pattern) grepl(pattern, cells$verb)
is_valid <- with(cells, {
  (risk != "gini" | has_verb("risk_ci|risk_compare|unpaired")) &
    (risk == "mean" | !has_verb("cdf_bound|tolerance|metric")) &
    (!grepl("mix", design) | !has_verb("monitor|calibrate|metric")) &
    (design != "anytime" | !has_verb("monitor|metric_compare|tolerance")) &
    (design != "max_lag" | !has_verb("calibrate")) &
    (design != "per_id" | !has_verb("metric")) &
    (design == "iid" | verb != "metric_compare") &
    (design != "proxy" | (risk == "mean" & has_verb("^(risk_[bc]|certify$|unpaired)"))) &
    (design != "population_size" | has_verb("risk_bound|risk_ci|certify$|tolerance")) &
    (design != "population_size" | risk == "var" | (risk == "mean" & shape == "rare"))
})
cells <- cells[is_valid, ]
cells$is_variant <- FALSE

# Variants are further options and input forms, each timed for a few risks and designs.
add_designs <- function(verb, design, risk = "mean") {
  added <- expand.grid(
    verb = verb, risk = risk, design = design, shape = c("continuous", "tied"), is_variant = TRUE,
    stringsAsFactors = FALSE
  )
  cells <<- rbind(cells, added)
}
# `get_arguments(data, risk, design)` returns all the arguments of `verb`.
variants <- list()
add_variant <- function(name, verb, get_arguments, design = "iid", risk = "mean") {
  variants[[name]] <<- list(verb = verb, get_arguments = get_arguments)
  add_designs(name, design, risk)
}

add_designs(c("risk_bound", "risk_compare"), c("best", "per_id_function", "strata"))
add_designs("risk_bound", "strata", c("var", "cvar"))
add_designs("risk_bound", "lag_groups", c("mean", "cvar"))
add_designs(c("unpaired", "risk_monitor"), c("groups", "counts"), c("mean", "cvar"))
add_designs(c("risk_bound", "certify"), "unequal_ids", c("mean", "cvar", "interval"))
add_designs("tolerance_interval", c("groups", "counts"))
add_designs(c("metric_ci", "certify_metrics"), "groups")

add_variant("one_sided", "risk_compare", function(data, risk, design) {
  c(verbs$risk_compare(data, risk), baseline = "1", margin = 0.01, sides = 1, design)
}, c("iid", "id"), c("mean", "var", "cvar"))
add_variant("one_sided_unpaired", "risk_compare", function(data, risk, design) {
  c(verbs$unpaired(data, risk), baseline = "1", margin = 0.01, sides = 1, design)
}, c("iid", "weights"), c("mean", "var", "cvar"))

get_metric_arguments <- function(data, kind) {
  switch(kind,
    classes = list(data$table, "truth", "estimate", c("accuracy", "bal_accuracy")),
    accuracy = list(data$table, "truth", "estimate", "accuracy"),
    multiclass = {
      classes <- lapply(1:2, function(j) factor(floor(9 * data$losses[, j]), 0:9))
      list(data.frame(truth = classes[[1]], estimate = classes[[2]]), "truth", "estimate", "f_meas")
    },
    auc = list(cbind(data$table, p = data$scores), "truth", metrics = "roc_auc", prob = "p"),
    probability = list(
      cbind(data$table, p = data$scores), "truth",
      metrics = c("brier_class", "mn_log_loss"), prob = "p", support = list(mn_log_loss = c(0, 37))
    ),
    regression = list(
      data.frame(truth = data$losses[, 1], estimate = data$losses[, 2]), "truth", "estimate",
      c("mae", "rmse"),
      support = list(mae = c(0, 1), rmse = c(0, 1))
    )
  )
}
add_metric_variants <- function(kind, ci_design, compare_design) {
  add_variant(paste0("metric_ci_", kind), "metric_ci", function(data, risk, design) {
    c(get_metric_arguments(data, kind), design)
  }, ci_design)
  add_variant(paste0("metric_compare_", kind), "metric_compare", function(data, risk, design) {
    arguments <- get_metric_arguments(data, kind)
    n <- nrow(arguments[[1]])
    # Adjacent rows are two models' predictions of one case, and share its truth and design.
    case <- 2L * ((seq_len(n) + 1L) %/% 2L)
    arguments[[1]]$truth <- arguments[[1]]$truth[case]
    design <- lapply(design, function(value) if (length(value) == n) value[case] else value)
    design$id <- if (is.null(design$id)) case else design$id
    if (!is.null(design$max_weight)) design$max_weight <- 2 * design$max_weight
    c(arguments, list(model = gl(2, 1, n)), design)
  }, compare_design)
}
add_metric_variants("classes", character(), c("id", "weights", "id_weights", "anytime", "groups"))
add_metric_variants("accuracy", c("best", "per_id_function"), "best")
add_metric_variants("multiclass", "iid", "iid")
add_metric_variants("auc", c("iid", "groups"), c("iid", "groups"))
add_metric_variants("probability", c("iid", "weights"), "iid")
add_metric_variants("regression", c("iid", "id", "max_lag"), c("iid", "id", "weights"))
add_variant("certify_auc", "certify_metrics", function(data, risk, design) {
  list(cbind(data$table, p = data$scores), quote(roc_auc >= 0.8), truth = "truth", prob = "p")
})
add_variant("certify_columns", "certify_metrics", function(data, risk, design) {
  criteria <- alist(mean(x) <= 0.34, quantile(x, 0.9) <= 0.82, cvar(x, 0.9) <= 0.91)
  c(list(data.frame(x = data$losses[, 1]), support = list(x = c(0, 1))), criteria, design)
}, c("iid", "id"))

add_variant("update", "update", function(data, risk, design) {
  # The monitor starts with 100 rows of other ids, at an earlier time.
  first <- lapply(design, function(value) if (length(value) > 1) value[1:100] else value)
  if (!is.null(first$id)) first$id <- -first$id
  target <- choose_target(data$losses[, 1], risk)
  monitor <- do.call(
    risk_monitor, c(list(data$losses[1:100, 2], risk, target, support = c(0, 1), time = 0), first)
  )
  time <- if (is.null(design$id)) data$time else 1 + design$id %% 10
  c(list(monitor, data$losses[, 1], time = time), design[names(design) %in% c("id", "weights")])
}, c("iid", "id", "weights", "max_lag"), c("mean", "cvar"))
add_variant("update_late", "update", function(data, risk, design) {
  monitor <- do.call(risk_monitor, c(verbs$risk_monitor(data, risk), allowed_lateness = 3))
  list(monitor, data$losses[, 2], time = data$time + 3, late = "merge")
}, risk = "cvar")

# The planned size is of the order of the number of rows.
add_plan <- function(name, get_goal, design) {
  add_variant(name, "risk_sample_size", function(data, risk, design) {
    c(list(risk, expected = 0.2), get_goal(1 / sqrt(length(data$scores))), design)
  }, design)
}
add_plan("plan_target", function(gap) list(target = 0.2 + gap), c("iid", "population_size"))
add_plan("plan_half_width", function(gap) list(half_width = gap), c("iid", "population_size"))
add_variant("plan_series", "risk_sample_size", function(data, risk, design) {
  list(risk, support = c(0, 1), max_lag = length(data$scores))
}, risk = "cvar")
add_variant("plan_proxy", "risk_sample_size", function(data, risk, design) {
  list(
    risk,
    pilot = data$losses[, 1], proxy = data$losses[, 2], n_unlabelled = 1e7, target = 0.45,
    support = c(0, 1)
  )
})

# Replaces the losses in a verb's arguments by a long table, or by histograms.
add_input_forms <- function(name, verb, risk) {
  add_variant(paste0(name, "_formula"), verb, function(data, risk, design) {
    arguments <- verbs[[name]](data, risk)
    arguments[[1]] <- loss ~ model | site
    n <- length(data$scores)
    table <- data.frame(
      loss = data$losses[, 1], model = sample(letters[1:3], n, TRUE), site = sample(4, n, TRUE)
    )
    c(arguments, list(data = table))
  }, risk = risk)
  add_variant(paste0(name, "_buckets"), verb, function(data, risk, design) {
    arguments <- verbs[[name]](data, risk)
    counts <- round(100 * arguments[[1]])
    arguments[[1]] <- seq_along(data$scores) / length(data$scores)
    arguments$time <- NULL
    c(arguments, list(counts = buckets(counts, cumulative = FALSE)))
  }, risk = risk)
}
add_input_forms("unpaired", "risk_compare", c("mean", "cvar"))
add_input_forms("tolerance_interval", "tolerance_interval", "mean")
add_input_forms("risk_monitor", "risk_monitor", "cvar")

cells$name <- do.call(paste, c(cells[c("verb", "risk", "design", "shape")], sep = ", "))

# Returns the name of the function that `cell` calls, and its arguments.
prepare_call <- function(cell, data, design) {
  risk <- risks[[cell$risk]]
  if (grepl("metric", cell$verb)) names(design)[names(design) == "group"] <- "by"
  variant <- variants[[cell$verb]]
  arguments <- if (is.null(variant)) {
    c(verbs[[cell$verb]](data, risk), design)
  } else {
    variant$get_arguments(data, risk, design)
  }
  if (is.data.frame(arguments[[1]])) {
    # The metric verbs take the names of columns.
    columns <- names(Filter(function(value) length(value) == length(data$scores), arguments))
    arguments[[1]][columns] <- arguments[columns]
    arguments[columns] <- columns
  }
  if (cell$design == "proxy") {
    # A tenth of the rows are labelled.
    arguments[[1]][seq_along(design$proxy) %% 10 > 0, ] <- NA
  }
  if (cell$verb == "unpaired" && !is.null(design$id)) {
    # Each cluster belongs to one of three samples.
    arguments[[1]] <- if (is.null(design$mix)) loss ~ arm else loss ~ arm | stratum
    arguments$data <- data.frame(loss = data$losses[, 1], arm = factor(design$id %% 3))
    arguments$data$stratum <- design$group
    arguments$group <- NULL
  }
  if (cell$verb == "risk_monitor" && !is.null(design$id)) {
    # All the rows of an id share one time.
    arguments$time <- design$id %% 10
  }
  verb <- if (cell$verb == "unpaired") "risk_compare" else cell$verb
  list(verb = if (is.null(variant)) verb else variant$verb, arguments = arguments)
}
