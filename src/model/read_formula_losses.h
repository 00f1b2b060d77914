// Reads a [losses] section that has the key `formula`.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "io/config_node.h"
#include "model/load.h"
#include "model/loss_definition.h"

namespace ftpl {

// The summary of the data table, if there is one, is appended to `tables`.
std::shared_ptr<const LossDefinition> read_formula_losses(const ConfigNode& section,
                                                          std::size_t dimension,
                                                          const Overrides& overrides,
                                                          std::vector<TableSummary>& tables);

}  // namespace ftpl
