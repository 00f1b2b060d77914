// The default eta: a multiple of D / (R sqrt(T)), where D is the diameter of the domain and R is
// the range of the losses over the undominated points.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "learning/loss_rows.h"

namespace ftpl {

// The size of a domain, and the rounding of its coordinates.
struct DomainScale {
  long double diameter = 0;  // l-infinity
  RoundingBound coordinates{};
};

long double compute_box_diameter(std::span<const Interval> box);

// Scales a loss `range` over some points by the domain's diameter over theirs, because the noise
// between them is smaller by that ratio. The ratio is rounded up, which preserves the denominator
// of the range.
long double extrapolate_range(long double domain_diameter, long double subset_diameter,
                              long double range);
// Whether `range`, over the undominated points, replaces `full_range`.
bool is_much_smaller_range(long double range, long double full_range);
// The distance between the rounds of the sample on which that is tested first.
std::size_t get_range_sample_stride(std::size_t round_count);

// The formula of `factor` D / (loss_range sqrt(T)). D and loss_range are written as exact fractions
// where the coordinates and `loss_bound` have a denominator, so that scaling preserves ties.
std::string format_default_eta(const DomainScale& domain, std::size_t round_count, int factor,
                               long double loss_range, const RoundingBound& loss_bound);

// R for regret, where `full_range` is the root mean square range over all points.
long double compute_regret_range(const Domain& domain, const Adversary& adversary,
                                 long double full_range);

// R for each player, where `full_ranges` are the maximum ranges over all points. Each of `rows` is
// keyed by the opponent's play.
std::array<long double, 2> compute_game_ranges(const std::array<const Domain*, 2>& domains,
                                               const std::array<LossRows, 2>& rows,
                                               std::size_t round_count,
                                               std::array<long double, 2> full_ranges);

}  // namespace ftpl
