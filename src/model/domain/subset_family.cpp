#include "model/domain/subset_family.h"

#include <algorithm>

#include "model/domain/shapes.h"
#include "runtime/cancellation.h"

namespace ftpl {

std::optional<SubsetFamily> SubsetFamily::detect(const Domain& domain) {
  const std::size_t d = domain.dimension();
  std::size_t ones = 0;
  for (std::size_t k = 0; k < d; ++k) ones += domain.at(0, k) == 1 ? 1 : 0;
  if (count_subsets(d, ones) != static_cast<double>(domain.size())) return std::nullopt;

  SubsetFamily family;
  family.dimension_ = d;
  family.members_are_ones_ = 2 * ones <= d;
  family.size_ = std::min(ones, d - ones);
  family.members_.resize(domain.size() * family.size_);
  const double member = family.members_are_ones_ ? 1 : 0;
  std::vector<std::size_t> member_counts(domain.size());
  for (std::size_t k = 0; k < d; ++k) {
    Cancellation::check();
    const auto values = domain.coordinate(k);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] == 1 - member) continue;
      if (values[i] != member || member_counts[i] == family.size_) return std::nullopt;
      family.members_[i * family.size_ + member_counts[i]++] = k;
    }
  }
  // The points are distinct and as many as the subsets, so every subset occurs.
  if (std::ranges::min(member_counts) != family.size_) return std::nullopt;

  for (std::size_t n = 0; n <= d; ++n) {
    family.binomials_.push_back(1);
    for (std::size_t k = 1; k <= family.size_; ++k) {
      family.binomials_.push_back(n > 0 ? family.choose(n - 1, k - 1) + family.choose(n - 1, k)
                                        : 0);
    }
  }
  return family;
}

std::size_t SubsetFamily::compute_rank(std::span<const std::size_t> members) const {
  std::size_t sum = 0;
  for (std::size_t j = 0; j < members.size(); ++j) sum += choose(members[j], j + 1);
  return sum;
}

PointPair SubsetFamily::find_farthest_pair() const {
  PointIndex disjoint = 1;
  while (std::ranges::find_first_of(members(disjoint), members(0)) != members(disjoint).end()) {
    ++disjoint;
  }
  return {0, disjoint};
}

}  // namespace ftpl
