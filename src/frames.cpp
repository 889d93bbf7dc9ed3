// Glue for data frames. vctrs::data_frame() took a fifth of the time of a bound on 100 losses.
#include <stdexcept>

#include "convert.h"

namespace {

// `column`, an atomic vector of length 1, repeated `size` times with its attributes except names.
SEXP recycle_column(SEXP column, R_xlen_t size) {
  const Rcpp::Shield<SEXP> result(Rf_allocVector(TYPEOF(column), size));
  Rf_copyVector(result, column);
  Rf_copyMostAttrib(column, result);
  return result;
}

}  // namespace

// A data frame of the vectors in `arguments`. NULL is omitted, an unnamed list is spliced,
// and only vectors of length 1 are recycled.
// [[Rcpp::export(rng = false)]]
SEXP core_new_frame(SEXP arguments) {
  std::vector<std::pair<SEXP, SEXP>> columns;
  const std::function<void(SEXP)> append = [&](SEXP list) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t index = 0; index < Rf_xlength(list); ++index) {
      SEXP name = names == R_NilValue ? R_BlankString : STRING_ELT(names, index);
      SEXP column = VECTOR_ELT(list, index);
      if (name == R_BlankString && TYPEOF(column) == VECSXP) {
        append(column);
      } else if (column != R_NilValue) {
        columns.emplace_back(name, column);
      }
    }
  };
  append(arguments);
  R_xlen_t size = columns.empty() ? 0 : 1;
  for (const auto& [name, column] : columns) {
    if (size == 1) size = Rf_nrows(column);
    if (Rf_nrows(column) != size && Rf_xlength(column) != 1) {
      throw std::logic_error("The columns of a data frame differ in length.");
    }
  }
  // Rcpp's vector classes would take longer than the rest of this function.
  const auto column_count = static_cast<R_xlen_t>(columns.size());
  const Rcpp::Shield<SEXP> frame(Rf_allocVector(VECSXP, column_count));
  const Rcpp::Shield<SEXP> names(Rf_allocVector(STRSXP, column_count));
  R_xlen_t index = 0;
  for (const auto& [name, column] : columns) {
    SET_STRING_ELT(names, index, name);
    SET_VECTOR_ELT(frame, index++,
                   Rf_nrows(column) == size ? column : recycle_column(column, size));
  }
  const Rcpp::Shield<SEXP> row_names(Rf_allocVector(INTSXP, 2));
  INTEGER(row_names)[0] = NA_INTEGER;
  INTEGER(row_names)[1] = -static_cast<int>(size);
  Rf_setAttrib(frame, R_NamesSymbol, names);
  Rf_setAttrib(frame, R_RowNamesSymbol, row_names);
  Rf_setAttrib(frame, R_ClassSymbol, Rcpp::Shield<SEXP>(Rf_mkString("data.frame")));
  return frame;
}
