#include <algorithm>

#include "base/limits.h"
#include "base/serialization.h"
#include "model/domain_readers.h"
#include "model/section_readers.h"

namespace ftpl {
namespace {

struct DomainKind {
  std::string key;                      // selects the kind; empty for the default
  std::vector<std::string> other_keys;  // besides `dimension`, which every kind accepts
  DomainDefinition (*read)(const DomainInput&);
  const char* description = "";  // of the value of `key`, for a kind with other keys
};

const std::vector<DomainKind>& get_domain_kinds() {
  static const std::vector<DomainKind> kKinds{
      {"", {"lower", "upper", "size", "where"}, read_grid},
      {"points", {}, read_points},
      {"simplex",
       {"choose", "resolution"},
       read_simplex,
       "the number of coordinates to choose from"},
      {"knapsack", {"capacity"}, read_knapsack, "the weights of the items"},
      {"assignment", {}, read_assignments},
      {"ranking", {}, read_rankings},
      {"paths", {"source", "target"}, read_paths, "the edges of a graph"},
      {"spanning_trees", {}, read_spanning_trees},
  };
  return kKinds;
}

// Throws InputError for an unknown key, and for keys of two kinds.
const DomainKind& select_domain_kind(const ConfigNode& section) {
  const std::vector<DomainKind>& kinds = get_domain_kinds();
  std::vector<std::string> allowed_keys{"dimension"};
  std::vector<std::string> present_keys;
  for (const DomainKind& kind : kinds) {
    if (!kind.key.empty()) allowed_keys.push_back(kind.key);
    allowed_keys.insert(allowed_keys.end(), kind.other_keys.begin(), kind.other_keys.end());
  }
  section.check_allowed_keys(allowed_keys);
  for (const DomainKind& kind : std::span(kinds).subspan(1)) {
    if (section.find(kind.key) != nullptr) {
      present_keys.push_back(kind.key);
      continue;
    }
    for (const std::string& key : kind.other_keys) {
      if (const ConfigNode* setting = section.find(key))
        setting->throw_error(fmt::format("this key needs {}, {}", kind.key, kind.description));
    }
  }
  if (present_keys.empty()) return kinds.front();
  const ConfigNode& setting = section.require_one_of(present_keys);
  section.check_absent_keys(kinds.front().other_keys, setting);
  return *std::ranges::find(kinds, setting.name(), &DomainKind::key);
}

}  // namespace

std::vector<std::string> make_coordinate_names(char letter, std::size_t dimension) {
  std::vector<std::string> names;
  for (std::size_t k = 1; k <= dimension; ++k) names.push_back(fmt::format("{}{}", letter, k));
  return names;
}

DomainDefinition read_domain_definition(const ConfigNode& section, const Overrides& overrides,
                                        std::vector<TableSummary>& tables, char letter) {
  const DomainKind& kind = select_domain_kind(section);
  const bool is_grid = kind.key.empty();
  const ConfigNode& setting = is_grid ? section : section.require(kind.key);
  if (!is_grid && (overrides.grid_size || overrides.dimension)) {
    setting.throw_error(fmt::format("the domain is not a grid, so it has no {} to set",
                                    overrides.grid_size ? "size" : "dimension"));
  }
  DomainDefinition domain = kind.read({section, setting, overrides, tables, letter});
  const ConfigNode* dimension = section.find("dimension");
  if (!is_grid && dimension != nullptr &&
      dimension->get_integer(1, kMaxDimension) != domain.dimension) {
    dimension->throw_unexpected_value(
        fmt::format("{}, the points' number of coordinates", domain.dimension));
  }
  domain.digest = digest_values(domain.digest, section.compute_digest(), domain.dimension,
                                overrides.grid_size.value_or(0));
  domain.enumerate = [enumerate = std::move(domain.enumerate),
                      location = setting.source_location()] {
    return with_error_context(location, enumerate);
  };
  return domain;
}

Domain read_domain(const ConfigNode& section, std::optional<std::size_t> grid_size,
                   std::vector<TableSummary>& tables, char letter) {
  return read_domain_definition(section, {grid_size, {}}, tables, letter).enumerate();
}

}  // namespace ftpl
