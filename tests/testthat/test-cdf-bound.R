test_that("the data frame has the levels of each distinct value", {
  losses <- rep(c(3, 1, 7), c(20, 10, 5))
  band <- invert_statistic(berk_jones(), 35, sides = 2)
  expect_equal(as.data.frame(cdf_bound(losses, sides = 2)), data.frame(
    predictor = "1", group = NA_character_, loss = c(1, 3, 7), empirical = c(10, 30, 35) / 35,
    lower = band$levels[c(10, 30, 35)], upper = c(band$upper_levels[c(11, 31)], 1)
  ))
  scores <- cdf_bound(losses, better = "higher", support = c(1, 9))
  expect_equal(as.data.frame(scores)[3:6], data.frame(
    loss = c(7, 3, 1), empirical = c(5, 25, 35) / 35,
    lower = c(compute_berk_jones_levels(35, 0.05)[c(5, 25)], 1), upper = NA_real_
  ))
})

test_that("adjacent samples with an equal value keep separate ECDF steps", {
  rows <- as.data.frame(cdf_bound(list(a = 1:2, b = NA, c = c(2, 2, 3)), missing = "drop"))
  expect_identical(rows$predictor, c("a", "a", "c", "c"))
  expect_equal(rows$empirical, c(1 / 2, 1, 2 / 3, 1))
})

test_that("quantile() gives the first loss whose level reaches each probability", {
  levels <- c(compute_berk_jones_levels(100, 0.05), 1)
  probs <- c(0.9, 0.01, 0.5, 0.99, 1)
  ranks <- sapply(probs, function(p) which(levels >= p)[[1]])
  expect_identical(
    quantile(cdf_bound(100:1), probs),
    setNames(c(1:100, Inf)[ranks], c("90%", "1%", "50%", "99%", "100%"))
  )
  scores <- cdf_bound(1:100, better = "higher", support = c(-5, 100))
  expect_identical(unname(quantile(scores, 1 - probs)), c(100:1, -5)[ranks])
  expect_identical(quantile(scores), quantile(scores, c(0.5, 0.1, 0.05, 0.01)))
  expect_identical(quantile(scores, 0.25), c("25%" = c(100:1)[which(levels >= 0.75)[[1]]] + 0))
})

test_that("predict() gives the band level of the largest loss that is at most `q`", {
  levels <- compute_berk_jones_levels(100, 0.05)
  expected <- c(0, 0, levels[c(1, 50, 50, 100, 100)], 1, 1)
  q <- c(-Inf, 0.5, 1, 50, 50.5, 100, 199, 200, Inf)
  expect_close(predict(cdf_bound(1:100, support = c(0, 200)), q), expected, 1e-7)
  scores <- cdf_bound(-(1:100), support = c(-200, 0), better = "higher")
  expect_close(predict(scores, -q), expected, 1e-7)
  expect_length(predict(scores, numeric()), 0)
})

test_that("each sample has a column, at its Bonferroni-corrected alpha", {
  losses <- list(a = 1:40, b = c(1:70, 70) / 2)
  band <- cdf_bound(losses, delta = 0.1)
  separate <- lapply(losses, cdf_bound)
  expect_identical(quantile(band, c(0.3, 0.6)), sapply(separate, quantile, c(0.3, 0.6)))
  expect_identical(predict(band, c(10, 35)), sapply(separate, predict, c(10, 35)))
  with_empty_sample <- cdf_bound(list(a = NA, b = 1:40), delta = 0.1, missing = "drop")
  expect_identical(predict(with_empty_sample, 10), cbind(a = 0, b = predict(separate$a, 10)))
})

test_that("predict() and quantile() are inverse to each other", {
  for (method in list(berk_jones(), kolmogorov_smirnov(), berk_jones(0.4, 0.8))) {
    band <- cdf_bound(round(make_example_losses()$fair, 1), method = method)
    expect_true(all(predict(band, quantile(band, 1:99 / 100)) >= 1:99 / 100))
    steps <- subset(as.data.frame(band), lower > 0)
    expect_true(all(quantile(band, steps$lower) <= steps$loss))
  }
})

test_that("a huge counted sample needs no vector of levels", {
  band <- cdf_bound(1:4, counts = rep(2.5e11, 4), method = kolmogorov_smirnov())
  expect_close(1:3 / 4 - predict(band, 1:3), rep(sqrt(log(20) / 2e12), 3), 1e-3)
  expect_identical(unname(quantile(band, c(0.4999, 0.5))), c(2, 3))
})

test_that("invalid arguments are rejected", {
  band <- cdf_bound(1:20)
  expect_input_error(quantile(band, 90), "0.9?")
  expect_input_error(quantile(band, c(0.5, NA)), "`probs`")
  expect_input_error(quantile(band, 0.5, type = 7), "type")
  expect_input_error(predict(band), "`q` is missing")
  expect_input_error(predict(band, NA), "`q`")
  expect_input_error(cdf_bound(1:20, method = direct()), "no band")
  expect_input_error(cdf_bound(1:20, sides = 0), "`sides`")
})
