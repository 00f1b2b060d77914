// Recognizes a domain of all 0/1 vectors with a fixed number of ones, in any order: a simplex or a
// top-k set.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/constants/best_pair.h"

namespace ftpl {

class SubsetFamily {
 public:
  static std::optional<SubsetFamily> detect(const Domain& domain);

  std::size_t dimension() const { return dimension_; }
  // The members of a point are the indices of its ones, or of its zeros if those are fewer.
  bool members_are_ones() const { return members_are_ones_; }
  std::size_t set_size() const { return size_; }
  // In increasing order.
  std::span<const std::size_t> members(std::size_t point) const {
    return std::span(members_).subspan(point * size_, size_);
  }

  // The binomial coefficient, for n up to the dimension and k up to the set size.
  std::size_t choose(std::size_t n, std::size_t k) const { return binomials_[n * (size_ + 1) + k]; }
  // The zero-based rank in the combinatorial number system: C(c_1, 1) + C(c_2, 2) + ... for members
  // c_1 < c_2 < ...
  std::size_t compute_rank(std::span<const std::size_t> members) const;

  PointPair find_farthest_pair() const;

 private:
  std::size_t dimension_ = 0;
  std::size_t size_ = 0;
  bool members_are_ones_ = true;
  std::vector<std::size_t> members_;
  std::vector<std::size_t> binomials_;
};

}  // namespace ftpl
