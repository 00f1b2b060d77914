// A reader for each kind of domain. The table of kinds is in read_domain.cpp.
#pragma once

#include <cstdint>
#include <vector>

#include "io/config_node.h"
#include "model/domain_definition.h"
#include "model/load.h"

namespace ftpl {

struct DomainInput {
  const ConfigNode& section;
  const ConfigNode& setting;  // of the key that selects the kind; the section itself for a grid
  const Overrides& overrides;
  std::vector<TableSummary>& tables;  // a reader appends the summary of each table
  char letter;                        // of the coordinates in formulas
};

// A reader whose domain depends on a file sets the `digest` of its result from what it has read.
DomainDefinition read_grid(const DomainInput& input);
DomainDefinition read_points(const DomainInput& input);
DomainDefinition read_simplex(const DomainInput& input);
DomainDefinition read_knapsack(const DomainInput& input);
DomainDefinition read_assignments(const DomainInput& input);
DomainDefinition read_rankings(const DomainInput& input);
DomainDefinition read_paths(const DomainInput& input);
DomainDefinition read_spanning_trees(const DomainInput& input);

}  // namespace ftpl
