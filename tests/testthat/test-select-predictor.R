losses <- list(steady = rep(0.3, 400), spiky = rep(c(0, 0.9), c(340, 60)), bad = rep(0.8, 400))
bounds <- risk_bound(losses, list(expected_loss(), tail = cvar(0.8)), support = c(0, 1))

test_that("the predictor with the best bound on `risk` is selected, with all its rows", {
  expect_equal(select_predictor(bounds), as.data.frame(bounds)[3:4, ], ignore_attr = "row.names")
  expect_identical(select_predictor(bounds, "tail")$predictor, c("steady", "steady"))
  expect_identical(select_predictor(bounds, cvar(0.8)), select_predictor(bounds, "tail"))
})

test_that("the highest bound is selected for scores, and the first on ties", {
  scores <- risk_bound(losses, expected_loss(), support = c(0, 1), better = "higher")
  expect_identical(select_predictor(scores)$predictor, "bad")
  tied <- risk_bound(list(z = 1:50, a = 1:50), value_at_risk(0.5))
  expect_identical(select_predictor(tied)$predictor, "z")
})

test_that("a predictor is ranked by its worst group, and must have every group", {
  cells <- data.frame(
    model = c("uneven", "uneven", "even", "even", "partial"), site = c("x", "y", "x", "y", "x"),
    loss = c(1, 9, 6, 7, 0), times = 50
  )
  bounds <- risk_bound(loss ~ model | site, value_at_risk(0.5), data = cells, counts = times)
  expect_identical(select_predictor(bounds)$bound, c(6, 7))
  expect_input_error(select_predictor(bounds, among = "partial"), "lacks a group")
  expect_match(capture_print(bounds), "never selected: partial")
})

test_that("`among` takes names or a certificate", {
  expect_identical(select_predictor(bounds, among = c("bad", "steady"))$predictor[[1]], "steady")
  certificate <- certify(losses, value_at_risk(0.95), 0.85)
  expect_identical(select_predictor(bounds, among = certificate)$predictor[[1]], "steady")
  uncertified <- certify(losses, value_at_risk(0.95), 0.1)
  expect_input_error(select_predictor(bounds, among = uncertified), "no predictor is certified")
})

test_that("a vacuous bound is never selected", {
  vacuous <- risk_bound(list(1:5, 1:6), value_at_risk(0.9), support = c(0, 10))
  expect_input_error(select_predictor(vacuous), "least 36 observations")
})

test_that("invalid arguments are rejected", {
  expect_input_error(select_predictor(as.data.frame(bounds)), "risk_bound()")
  expect_input_error(select_predictor(bounds, cvar(0.9)), "cvar(0.9)", "tail")
  expect_input_error(select_predictor(bounds, among = "other"), "other", "steady")
  expect_input_error(select_predictor(bounds, among = 1), "`among`")
})
