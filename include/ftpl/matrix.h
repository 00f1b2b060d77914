#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ftpl {

// Row-major: entry (i, j) is values[i * columns + j]. For linear algebra, wrap it in an Eigen::Map.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> values;

  std::span<const double> row(std::size_t i) const {
    return {values.data() + i * columns, columns};
  }
  std::span<double> row(std::size_t i) { return {values.data() + i * columns, columns}; }
};

}  // namespace ftpl
