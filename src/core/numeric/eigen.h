#pragma once

// Eigen 3.3 triggers many warnings in newer compilers. Including it from a system header suppresses
// them.
#pragma GCC system_header

#include <Eigen/Core>
