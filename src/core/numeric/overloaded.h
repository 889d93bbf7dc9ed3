// Combines lambdas into one overloaded visitor for std::visit().
#pragma once

namespace riskbound {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace riskbound
