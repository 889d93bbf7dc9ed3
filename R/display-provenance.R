# Names the statistical methods behind a result, with their sources and review status. A stored
# label such as "direct()" covers several methods, which the risk and the design distinguish.

new_base_method <- function(name, references) {
  list(name = name, references = references, uses_preprint = "vlassis_thomas" %in% references)
}

# The published methods. Anything that the package adds to one is an extension, and is unreviewed.
base_methods <- list(
  clopper_pearson = new_base_method("Clopper-Pearson exact binomial", "clopper_pearson"),
  pooled_binomial = new_base_method(
    "Clopper-Pearson bound on the pooled count", c("clopper_pearson", "hoeffding_trials")
  ),
  wilks = new_base_method("Wilks's order statistic", "wilks"),
  gaffke = new_base_method("Gaffke's bound", c("gaffke", "vlassis_thomas")),
  gaffke_binary = new_base_method(
    "Gaffke's bound, equal to Clopper-Pearson on these 0/1 values",
    c("gaffke", "vlassis_thomas", "clopper_pearson")
  ),
  berk_jones = new_base_method(
    "Berk-Jones confidence band", c("berk_jones", "quantile_risk_control")
  ),
  truncated_berk_jones = new_base_method(
    "truncated Berk-Jones confidence band", c("berk_jones", "quantile_risk_control")
  ),
  kolmogorov_smirnov = new_base_method(
    "Kolmogorov-Smirnov confidence band", c("birnbaum_tingey", "quantile_risk_control")
  ),
  custom_statistic = new_base_method(
    "confidence band from a user-defined statistic", "quantile_risk_control"
  ),
  hypergeometric = new_base_method("exact hypergeometric", "wang"),
  convex_order = new_base_method(
    "Hoeffding's comparison with a binomial", "hoeffding_inequalities"
  ),
  betting = new_base_method("e-value test of a mean", "waudby_smith_ramdas"),
  anytime = new_base_method("confidence sequence from an e-process", "waudby_smith_ramdas")
)

# A band whose crossing probability is bounded by an inequality, and not computed.
inexact_extension <- "very large samples by a conservative calibration"

# The key in `base_methods` of the band with this `label`, or NULL if `label` is not a band's.
identify_band <- function(label) {
  key <- sub("[(].*", "", label)
  if (key == "berk_jones" && label != "berk_jones()") {
    "truncated_berk_jones"
  } else if (key %in% c("berk_jones", "kolmogorov_smirnov", "custom_statistic")) {
    key
  }
}

# The key in `base_methods` of Gaffke's bound on the mean of i.i.d. values. It is Clopper-Pearson,
# whose validity needs no preprint, only if 0 and 1 are the only possible values. A sample that
# happens to hold no other value does not establish that.
identify_mean_bound <- function(x) {
  samples <- x$samples
  values <- unlist(samples$records[intersect(loss_columns, names(samples$records))], FALSE, FALSE)
  is_declared_binary <- isTRUE(samples$scale$is_binary) || identical(.subset2(x, "kind"), "flags")
  is_averaged <- any(samples$design$per_id %in% c("mean", "function"))
  if (!identical(samples$scale$support, c(0, 1)) || is_averaged) {
    "gaffke"
  } else if (is_declared_binary) {
    "clopper_pearson"
  } else if (length(values) > 0 && all(abs(values) %in% 0:1) && !samples$scale$histogram) {
    "gaffke_binary"
  } else {
    "gaffke"
  }
}

# The key in `base_methods` of the limit on a weighted sum of means that has this `label`.
identify_sum_method <- function(x, label, risk, is_paired) {
  if (label == sum_labels[["binomial"]]) {
    return("pooled_binomial")
  }
  if (label == sum_labels[["joint"]] || is_paired || !is.null(x$samples$records$unit)) {
    return("gaffke")
  }
  switch(risk$kind,
    mean = identify_mean_bound(x),
    quantile = "clopper_pearson",
    "gaffke"
  )
}

# The key in `base_methods` for a stored `label`, without its prefix or suffix. `risk` is NULL for a
# confidence band on the whole distribution.
identify_base_method <- function(x, label, risk, is_paired) {
  design <- x$samples$design
  is_direct <- label == direct_label && !is_paired && is_valid_test(design, "order_statistics")
  is_order_statistic <- identical(risk$kind, "quantile") &&
    (is_direct || label == new_berk_jones(risk$from, risk$to)$label)
  if (is_finite_design(design)) {
    "hypergeometric"
  } else if (is_order_statistic) {
    "wilks"
  } else if (label %in% setdiff(sum_labels, "betting")) {
    identify_sum_method(x, label, risk, is_paired)
  } else if (is_direct && risk$kind == "mean") {
    identify_mean_bound(x)
  } else if (is_anytime(x$analysis$method)) {
    "anytime"
  } else {
    identify_band(label) %||% select_mean_test(design, NULL)
  }
}

# What the package had to add to the base method `key` in order to bound `risk`.
list_method_extensions <- function(x, key, label, risk, is_paired) {
  kind <- (risk$unshifted %||% risk)$kind %||% "distribution"
  is_dispersion <- kind %in% c("gini", "atkinson")
  needs_reduction <- !key %in% c("wilks", "hypergeometric") && is.null(identify_band(label))
  c(
    if (is_dispersion) "dispersion",
    if (needs_reduction) {
      switch(kind,
        quantile = ,
        distribution = "quantiles",
        cvar = choose_by_direction(x$samples$scale, "CVaR", "tail means"),
        interval = ,
        weighted = "means of quantiles"
      )
    },
    if (!is.null(risk$unshifted)) "distribution shift",
    describe_design(x$samples$design)$features,
    if (is_paired) "paired differences",
    if (inherits(x, "risk_monitor")) "change detection"
  )
}

# The element of `base_methods` that gave `risk` the stored `label` in the result `x`, with its
# `extensions` and a `suffix` for its name.
identify_method <- function(x, label, risk) {
  is_paired <- startsWith(label, "paired ")
  is_subtracted <- startsWith(label, "unpaired ") || identical(class(x)[[1]], "risk_gap")
  suffix <- if (is_subtracted) ", with the intervals of two samples subtracted" else ""
  is_exact <- !endsWith(label, ", conservative")
  is_independent <- startsWith(label, "independent ")
  label <- gsub("^((un)?paired|independent) |, conservative$", "", label)
  is_proxied <- endsWith(label, proxy_suffix)
  key <- if (!is_proxied) {
    identify_base_method(x, label, risk, is_paired)
  } else if (startsWith(label, sum_labels[["betting"]])) {
    "betting"
  } else {
    "gaffke"
  }
  extensions <- c(
    list_method_extensions(x, key, label, risk, is_paired),
    if (is_proxied) "prediction-powered inference",
    if (is_independent) "differences of independent samples", if (!is_exact) inexact_extension
  )
  c(base_methods[[key]], list(extensions = extensions, suffix = suffix))
}

# Combines `methods` that differ only in their extensions, and bound the risks at the indices
# `risks`. Completes the `name`, and adds the flag `is_extended`.
merge_methods <- function(methods, risks) {
  method <- methods[[1]]
  extensions <- unique(unlist(lapply(methods, `[[`, "extensions")))
  is_extended <- length(extensions) > 0
  method$name <- paste0(
    method$name, if (is_extended) paste(", extended by us to", format_list(extensions)),
    method$suffix
  )
  c(method, list(is_extended = is_extended, risks = unique(risks)))
}

# Whether each of the `count` method labels of `x` is of a limit that depends on observations. The
# limits of an empty sample are the ends of the support, whatever its label says.
are_methods_used <- function(x, count) {
  has_units <- x$samples$index$units > 0
  if (all(has_units) || inherits(x, c("risk_monitor", "threshold_rule"))) {
    TRUE
  } else if (inherits(x, "risk_comparison")) {
    # An unpaired sample whose values were all dropped still leaves the other sample's limits.
    !is.na(x$table$estimate) | (is_unpaired(x) && any(has_observations(x$samples) & !has_units))
  } else {
    rep(has_units, each = count / length(has_units))
  }
}

# The distinct methods of the result `x`. Each has the indices of the `risks` that it bounds.
list_methods <- function(x) {
  if (!is.null(.subset2(x, "method_details"))) {
    return(.subset2(x, "method_details"))
  }
  if (inherits(x, "inverted_statistic")) {
    method <- base_methods[[identify_band(x$statistic$label)]]
    method$extensions <- if (!x$exact) inexact_extension
    return(list(merge_methods(list(method), NULL)))
  }
  risks <- if (length(x$analysis$risks) > 0) x$analysis$risks else list(NULL)
  # The labels cycle through the risks. Only a band's quantiles record how it was calibrated.
  labels <- if (inherits(x, "cdf_bound")) x$quantiles$method else x$methods
  uses <- new_frame(label = labels, risk = rep_len(seq_along(risks), length(labels)))
  uses <- vctrs::vec_unique(vctrs::vec_slice(uses, are_methods_used(x, length(labels))))
  if (nrow(uses) == 0) {
    return(list())
  }
  # A pair whose two samples have different methods has the label "A & B".
  parts <- strsplit(uses$label, " & ", fixed = TRUE)
  uses <- vctrs::vec_unique(new_frame(label = unlist(parts), risk = rep(uses$risk, lengths(parts))))
  methods <- unname(Map(identify_method, list(x), uses$label, risks[uses$risk]))
  keys <- vapply(methods, function(method) {
    paste(method$name, method$suffix, length(method$extensions) > 0)
  }, "")
  lapply(unique(keys), function(key) merge_methods(methods[keys == key], uses$risk[keys == key]))
}

# A parenthesised review status of `method`, or NULL if it is published and unextended.
format_review_status <- function(method) {
  status <- c(
    if (method$is_extended) "not peer reviewed", if (method$uses_preprint) "rests on a preprint"
  )
  if (length(status) > 0) paste0(" (", paste(status, collapse = "; "), ")")
}

# Whether `delta` is divided equally among several samples, pairs or risks of `x`. Certificates and
# threshold rules name their own multiple testing procedure.
uses_bonferroni <- function(x) {
  if (inherits(x, c("risk_certificate", "threshold_rule"))) {
    return(FALSE)
  }
  if (is_one_sided(x)) {
    return(x$analysis$alpha < x$analysis$delta)
  }
  risk_count <- length(x$analysis$risks)
  is_one_band <- isTRUE(x$analysis$method$is_band) || all(x$methods == x$methods[[1]]) &&
    (x$methods[[1]] == new_quantile_grid()$label || !is.null(identify_band(x$methods[[1]])))
  is_divided <- if (inherits(x, "risk_comparison")) {
    nrow(x$table) > risk_count
  } else {
    x$analysis$alpha < x$analysis$delta
  }
  is_divided || (risk_count > 1 && !is_one_band)
}

# A sentence that names the methods of `x` and, if they differ, the risks that each bounds. None is
# named if no sample has observations.
format_method_list <- function(x) {
  methods <- list_methods(x)
  if (length(methods) == 0) {
    return(describe_unfinished_cases(x))
  }
  risks <- unlist(lapply(methods, `[[`, "risks"))
  describe_method <- function(method) {
    scope <- if (length(methods) > 1) {
      labels <- paste0(
        get_risk_labels(x)[method$risks],
        ifelse(method$risks %in% risks[duplicated(risks)], " of some samples", "")
      )
      paste0("for the ", format_list(labels, 4), ", ")
    }
    paste0(scope, method$name, format_review_status(method))
  }
  paste0(
    "Method", if (length(methods) > 1) "s", ": ",
    paste(vapply(methods, describe_method, ""), collapse = "; "), ".",
    if (uses_bonferroni(x)) " Bonferroni-corrected.",
    paste0(" ", describe_unfinished_cases(x), recycle0 = TRUE)
  )
}

# The keys of the references for the multiple testing procedure of `x`, or NULL.
list_procedure_references <- function(x) {
  if (inherits(x, "threshold_rule")) {
    if (!is.null(x$procedures)) "learn_then_test"
  } else if (identical(.subset2(x, "analysis")$procedure, "holm")) {
    if (length(get_predictor_names(x$samples)) > 1) "holm"
  }
}

# The paragraphs that end a knitted report: review status, sources and software version.
describe_provenance <- function(x) {
  methods <- list_methods(x)
  has_flag <- function(name) any(vapply(methods, `[[`, NA, name))
  keys <- c(
    unlist(lapply(methods, `[[`, "references")), list_procedure_references(x),
    if (has_proxy(.subset2(x, "samples"))) "prediction_powered"
  )
  sources <- list_references(keys)
  status <- c(
    if (has_flag("uses_preprint")) {
      paste0(
        "The validity of Gaffke's bound rests on a theorem in a preprint (",
        reference_table$vlassis_thomas$citation, "), whose proof the authors of riskbound have ",
        "not checked."
      )
    },
    if (has_flag("is_extended")) {
      "\"Extended by us\" marks riskbound's own construction, which has had no peer review."
    }
  )
  c(
    if (length(status) > 0) paste(c("Review status:", status), collapse = " "),
    if (length(keys) > 0) {
      paste("Sources:", paste0("(", seq_along(sources), ") ", sources, collapse = " "))
    },
    paste0("Reported by the R package riskbound, version ", getNamespaceVersion("riskbound"), ".")
  )
}

append_provenance <- function(report, x) {
  provenance <- describe_provenance(x)
  report$paragraphs <- c(report$paragraphs, provenance)
  report$brief <- if (!is.null(report$brief)) c(report$brief, provenance)
  report
}
