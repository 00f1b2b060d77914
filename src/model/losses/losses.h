// Losses, with the types of its exact values and rounding bounds.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "formula/block_bisection.h"
#include "ftpl/losses.h"
#include "ftpl/matrix.h"

namespace ftpl {

// `table` has one row per round and one column per point.
std::shared_ptr<const Losses> make_table_losses(Matrix table);

}  // namespace ftpl
