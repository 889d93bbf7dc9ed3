# Each test runs what a message or ?buckets suggests, for losses and for scores.

bucket_risks <- list(expected_loss(), value_at_risk(0.5), value_at_risk(0.9))

compute_bucket_limits <- function(x, ..., better, support = c(0, 10)) {
  as.data.frame(risk_ci(x, bucket_risks, ..., better = better, support = support))
}

# Checks that `limits` contain the risks of `values`.
expect_contains_risks <- function(limits, values, better) {
  expected <- compute_bucket_limits(values, better = better)$estimate
  testthat::expect_true(all(limits$lower <= expected & expected <= limits$upper))
}

count_up_to_edges <- function(values, edges) {
  vapply(edges, function(edge) sum(values <= edge), 0)
}

fast <- stats::qunif(stats::ppoints(3000), 0, 1.2)
slow <- stats::qunif(stats::ppoints(1000), 0.4, 4)
bucket_edges <- c(0.5, 1, 2, Inf)

for (better in c("lower", "higher")) {
  get_limits <- function(...) compute_bucket_limits(..., better = better)
  pooled_totals <- count_up_to_edges(c(fast, slow), bucket_edges)
  pooled <- get_limits(bucket_edges, counts = buckets(pooled_totals, TRUE))

  test_that(paste("servers with matching edges sum after conversion, better =", better), {
    scrape <- data.frame(
      le = factor(c("0.5", "1", "2", "+Inf", "0.5", "1.0", "2.0", "Inf")),
      n = c(count_up_to_edges(fast, bucket_edges), count_up_to_edges(slow, bucket_edges))
    )
    get_scrape_limits <- function(data) get_limits(le ~ 1, data = data, counts = buckets(n, TRUE))
    expect_input_error(
      get_scrape_limits(stats::aggregate(n ~ le, scrape, sum)),
      "signif(as.numeric(as.character(le)), 15)"
    )
    scrape <- transform(scrape, le = signif(as.numeric(as.character(le)), 15))
    expect_input_error(get_scrape_limits(scrape), "only if their edges all match")
    expect_identical(get_scrape_limits(stats::aggregate(n ~ le, scrape, sum)), pooled)
    expect_contains_risks(pooled, c(fast, slow), better)
  })

  test_that(paste("servers with different edges pool as groups with `mix`, better =", better), {
    other_edges <- c(0.75, 1, 3, Inf)
    scrape <- data.frame(
      le = c(bucket_edges, other_edges), server = rep(c("a", "b"), each = 4),
      n = c(count_up_to_edges(fast, bucket_edges), count_up_to_edges(slow, other_edges))
    )
    phrases <- c("only if their edges all match", "`group`", "le ~ 1 | server", "`mix`")
    for (data in list(scrape, stats::aggregate(n ~ le, scrape, sum))) {
      expect_input_error(get_limits(le ~ 1, data = data, counts = buckets(n, TRUE)), phrases)
    }
    expect_input_error(get_limits(le ~ 1, data = scrape, counts = buckets(n, FALSE)), phrases)
    mix <- c(a = 0.75, b = 0.25)
    limits <- get_limits(le ~ 1 | server, data = scrape, counts = buckets(n, TRUE), mix = mix)
    expect_contains_risks(limits, c(fast, slow), better)
    expect_lt(limits$upper[[2]], 2)
    expect_identical(
      get_limits(scrape$le, group = scrape$server, counts = buckets(scrape$n, TRUE), mix = mix),
      limits
    )
  })

  test_that(paste("the hints on the shape and kind of counts work, better =", better), {
    counts <- diff(c(0, pooled_totals))
    edges <- bucket_edges[-4]
    for (x in list(edges, as.character(edges))) {
      expect_input_error(get_limits(x, counts = buckets(counts, FALSE)), "append `Inf`")
      expect_identical(get_limits(c(x, Inf), counts = buckets(counts, FALSE)), pooled)
    }
    expect_input_error(get_limits(edges, counts = buckets(cbind(counts, 1), FALSE)), "append `Inf`")
    expect_input_error(
      get_limits(le ~ 1, data = list(le = edges, n = counts), counts = buckets(n, FALSE)),
      "append `Inf`"
    )
    histogram <- graphics::hist(c(fast, slow), c(0, edges, 10), plot = FALSE)
    from_histogram <- buckets(histogram$counts, FALSE)
    expect_input_error(get_limits(histogram$breaks, counts = from_histogram), "edges[-1]")
    expect_identical(get_limits(histogram$breaks[-1], counts = from_histogram), pooled)
    expect_input_error(
      get_limits(bucket_edges, counts = buckets(counts, TRUE)), "cumulative = FALSE"
    )
    expect_warning(
      get_limits(bucket_edges, counts = pooled_totals, support = c(0, Inf)), "cumulative = TRUE"
    )
    expect_input_error(get_limits(bucket_edges, counts = buckets(counts / 7, FALSE)), "not rates")
    series <- c("0.5", "1", "2", "+Inf", "sum")
    totals <- c(pooled_totals, 4000)
    expect_input_error(get_limits(series, counts = buckets(totals, TRUE)), "remove other series")
    expect_identical(get_limits(series[-5], counts = buckets(totals[-5], TRUE)), pooled)
  })

  test_that(paste("a counter reset is named, and the later scrape works, better =", better), {
    after <- count_up_to_edges(slow, bucket_edges)
    for (before in list(count_up_to_edges(fast, bucket_edges), c(10, 160, 200, 200))) {
      expect_input_error(
        get_limits(bucket_edges, counts = buckets(after - before, TRUE)),
        "counter reset", "later scrape without subtracting"
      )
    }
    expect_input_error(get_limits(0:1, counts = c(-900, 5)), "counter reset")
    expect_contains_risks(get_limits(bucket_edges, counts = buckets(after, TRUE)), slow, better)
  })

  test_that(paste("edges moved by half a digit cover the unrounded values, better =", better), {
    for (values in list(rep(c(0.10106, 0.10149), 500), rep(c(0.09952, 0.0996), 500))) {
      # Buckets of width 1e-4, with the first below every value.
      edges <- seq(floor(min(values) * 1e4), ceiling(max(values) * 1e4) + 1) / 1e4
      export <- data.frame(
        Value = round(c(0.09, edges), 3), TotalCount = count_up_to_edges(values, c(0.09, edges))
      )
      get_export_limits <- function(formula) {
        get_limits(formula, data = export, counts = buckets(TotalCount, TRUE))
      }
      expect_contains_risks(get_export_limits(Value ~ 1), round(values, 3), better)
      limits <- data.frame(
        lower = get_export_limits(pmax(Value - 0.0005, 0) ~ 1)$lower,
        upper = get_export_limits(Value + 0.0005 ~ 1)$upper
      )
      expect_contains_risks(limits, values, better)
    }
  })

  test_that(paste("the largest total of each rounded edge is accepted, better =", better), {
    export <- data.frame(le = c(1, 1, 2, 2), n = c(100, 400, 700, 1000))
    expect_input_error(
      get_limits(le ~ 1, data = export, counts = buckets(n, TRUE)), "largest total of each edge"
    )
    largest <- stats::aggregate(n ~ le, export, max)
    limits <- get_limits(le ~ 1, data = largest, counts = buckets(n, TRUE))
    expect_contains_risks(limits, rep(1:2, c(400, 600)), better)
  })
}
