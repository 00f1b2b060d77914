// Formula, and the comparisons that claims are made of.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ftpl/formula.h"
#include "ftpl/formula_symbols.h"
#include "numeric/interval.h"

namespace ftpl {

enum class Relation { kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual };

struct Comparison {
  Formula left;
  Formula right;
  Relation relation;
};

}  // namespace ftpl
