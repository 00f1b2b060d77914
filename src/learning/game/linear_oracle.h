// Maximizes a linear function over one player's domain, which is either listed or structured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "learning/strategy.h"

namespace ftpl {

// Immutable and thread-safe. A play is a row of get_play_size() levels: those of a structured
// domain's coordinates, or the index of a listed point.
class LinearOracle {
 public:
  virtual ~LinearOracle() = default;

  std::size_t dimension() const { return box_.size(); }
  std::span<const Interval> get_box() const { return box_; }
  virtual std::size_t get_play_size() const = 0;
  virtual void read_point(std::span<const Level> play, std::span<double> point) const = 0;
  virtual std::optional<std::uint64_t> find_index(std::span<const Level> play) const = 0;
  virtual double predict_query_work() const = 0;

  // The floating-point filter. Writes a maximizer of weights . w for each row of d `weights`.
  // Guarantee: is_unique[row] is 1 only if that play is the only maximizer, on the coordinates as
  // typed, of every linear function that differs from the row's by at most `error` on the domain.
  virtual void maximize(std::span<const double> weights, double error, std::span<Level> plays,
                        std::span<std::uint8_t> is_unique) const = 0;
  // Bounds by how much a result of maximize misses the maximum, for weights up to `max_weight`.
  virtual double bound_suboptimality(double max_weight) const = 0;
  // The maximizer that the tie rule of `strategy` selects. `previous` is empty in round 1.
  virtual Solution maximize_exactly(std::span<const ExactReal> weights, const Strategy& strategy,
                                    std::size_t round, std::uint64_t draw,
                                    std::span<const Level> previous) const = 0;

  // A tally determines the exact sum of the plays that were added to it. It starts empty.
  virtual void add_to_tally(std::span<const Level> play, std::vector<double>& tally) const = 0;
  virtual std::vector<ExactReal> compute_exact_sum(std::span<const double> tally,
                                                   std::size_t play_count) const = 0;

  // A maximizer in floating point.
  std::vector<double> find_extreme_point(std::span<const double> weights) const;
  // Encloses the maximum of weights . w, on the coordinates as typed.
  Interval enclose_maximum(std::span<const double> weights) const;
  // Bounds the sum of the absolute values of the terms of weights . w.
  double bound_magnitude(std::span<const double> weights) const;
  // Bounds the error of evaluating weights . w, relative to bound_magnitude(weights).
  double get_evaluation_error() const {
    return 0x1p-44 + 0x1p-52 * static_cast<double>(dimension());
  }

 protected:
  explicit LinearOracle(std::vector<Interval> box) : box_(std::move(box)) {}

 private:
  std::vector<Interval> box_;
};

// `player` has a domain or a structure, and must outlive the result.
std::unique_ptr<const LinearOracle> make_linear_oracle(const Problem& player);

}  // namespace ftpl
