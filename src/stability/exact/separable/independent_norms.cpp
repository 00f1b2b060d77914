#include "stability/exact/separable/independent_norms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "numeric/simd/vector_math.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

double unite_independent_events(double first, double second) {
  return first + (1 - first) * std::min(second, 1.0);
}

// A tournament tree holds the probability that some coordinate of each subtree reaches the length.
ExtendedFloat integrate_maximum(std::span<const LengthDistribution> coordinates) {
  struct Entry {
    LengthAtom atom;
    std::size_t coordinate;
  };
  const std::size_t d = coordinates.size();
  std::vector<Entry> entries;
  for (std::size_t k = 0; k < d; ++k) {
    for (const LengthAtom& atom : coordinates[k]) entries.push_back({atom, k});
  }
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return entry.atom.length; });
  std::vector<double> tree(2 * d);
  ExtendedFloat mean = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::size_t node = d + entries[i].coordinate;
    tree[node] = std::min(tree[node] + entries[i].atom.probability, 1.0);
    while ((node /= 2) > 0)
      tree[node] = unite_independent_events(tree[2 * node], tree[2 * node + 1]);
    const double next_length = i + 1 < entries.size() ? entries[i + 1].atom.length : 0;
    mean += static_cast<ExtendedFloat>(entries[i].atom.length - next_length) * tree[1];
  }
  return mean;
}

// 1 - E exp(-(scale * norm)^2).
double compute_transform_complement(std::span<const LengthDistribution> coordinates,
                                    ExtendedFloat scale) {
  constexpr ExtendedFloat kMaxExponent = 100;
  std::vector<double> terms;
  for (const LengthDistribution& atoms : coordinates) {
    for (const LengthAtom& atom : atoms) {
      const ExtendedFloat scaled = scale * atom.length;
      terms.push_back(-static_cast<double>(std::min(scaled * scaled, kMaxExponent)));
    }
  }
  expm1_in_place(terms);
  double complement = 0;
  for (std::size_t i = 0; const LengthDistribution& atoms : coordinates) {
    double own = 0;
    for (const LengthAtom& atom : atoms) own -= atom.probability * terms[i++];
    complement = unite_independent_events(complement, own);
  }
  return complement;
}

// The nodes are sqrt(t) = first * ratio^j for all integers j. For j < 0, t S <= 1e-8, so the
// integrand is t S up to a relative 1e-8, and these nodes make up less than 2e-4 of sqrt(S). From
// the last node on, t S >= 36 unless S = 0, so the integrand is constant up to a relative 3e-16.
// Both tails are geometric series.
ExtendedFloat integrate_euclidean_norm(std::span<const LengthDistribution> coordinates) {
  constexpr ExtendedFloat kStep = 0.4L;
  ExtendedFloat min_length = kExtendedInfinity;
  ExtendedFloat max_square = 0;
  ExtendedFloat mean_square = 0;
  for (const LengthDistribution& atoms : coordinates) {
    ExtendedFloat max_length = 0;
    for (const LengthAtom& atom : atoms) {
      const ExtendedFloat length = atom.length;
      min_length = std::min(min_length, length);
      max_length = std::max(max_length, length);
      mean_square += atom.probability * length * length;
    }
    max_square += max_length * max_length;
  }
  if (max_square == 0) return 0;
  const ExtendedFloat ratio = std::exp(kStep / 2);
  std::vector<ExtendedFloat> nodes = {1e-4L / std::sqrt(max_square)};
  while (nodes.back() * min_length < 6) nodes.push_back(nodes.back() * ratio);
  std::vector<ExtendedFloat> terms(nodes.size());
  parallel_for(nodes.size(), [&](std::size_t j) {
    terms[j] = compute_transform_complement(coordinates, nodes[j]) / nodes[j];
  });
  ExtendedFloat sum = (mean_square * nodes.front() + terms.back()) / (ratio - 1);
  for (const ExtendedFloat term : terms) sum += term;
  return sum * kStep * std::numbers::inv_sqrtpi_v<ExtendedFloat> / 2;
}

}  // namespace

Ball enclose_mean_norm(Measure measure, std::span<const LengthDistribution> coordinates) {
  constexpr ExtendedFloat kQuadratureError = 1e-11L;
  ExtendedFloat operation_count = 1024;
  ExtendedFloat length_sum = 0;
  for (const LengthDistribution& atoms : coordinates) {
    operation_count += 4 * static_cast<ExtendedFloat>(atoms.size() + 1);
    for (const LengthAtom& atom : atoms) length_sum += atom.length;
  }
  const bool is_euclidean = measure == Measure::kL2;
  const ExtendedFloat mean =
      is_euclidean ? integrate_euclidean_norm(coordinates) : integrate_maximum(coordinates);
  // The second term covers underflow in a product of a probability.
  return {mean, mean * (operation_count * 0x1p-52L + (is_euclidean ? kQuadratureError : 0)) +
                    operation_count * length_sum * std::numeric_limits<double>::min()};
}

}  // namespace ftpl
