#include "monotonicity/monotonicity_lines.h"

#include <algorithm>
#include <limits>

#include "model/noise/joint_noise.h"
#include "montecarlo/random_stream.h"

namespace ftpl {
namespace {

// Absolute error allowed in a line's probability, far below the resolution of sampling.
constexpr double kMassTolerance = 0x1p-24;
// The runner requires bounded quantities, so shifts are passed as their base-2 logarithms.
constexpr Interval kLogShift{-1100, 1100};

std::vector<double> list_candidate_values(const MonotonicityCheck& check) {
  std::vector<double> values;
  for (std::size_t round = 0; round < 2; ++round) {
    for (const PointIndex point : check.oracle(round).candidates()) {
      values.push_back(check.domain().at(point, check.coordinate()));
    }
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// Both `from` and `to` must be nondecreasing across calls.
void append_interval(std::vector<double>& ends, double from, double to) {
  if (!(from <= to)) return;
  if (!ends.empty() && from <= ends.back()) {
    ends.back() = to;
  } else {
    ends.insert(ends.end(), {from, to});
  }
}

}  // namespace

struct MonotonicityLineSampler::Scratch {
  std::array<LineThresholds::Line, 2> lines;
  std::vector<double> inner;
  std::vector<double> outer;
};

MonotonicityLineSampler::MonotonicityLineSampler(const MonotonicityCheck& check, std::uint64_t seed)
    : check_(check),
      stream_(seed, "monotonicity lines", check.coordinate()),
      lowest_(check.get_support_ends().enclose(0)),
      highest_(check.get_support_ends().enclose(1)) {
  const std::vector<double> values = list_candidate_values(check);
  std::size_t below = 0;
  for (std::size_t v = 1; v < values.size(); ++v) {
    while (check.exceeds_delta(values[v], values[below])) ++below;
    below_.push_back(below);
  }
  const std::size_t d = check.domain().dimension();
  cost_ = 50 + 15 * static_cast<double>(d);
  exact_cost_ = 2e4;
  for (std::size_t round = 0; round < 2; ++round) {
    cost_ += rounds_.emplace_back(check.oracle(round), check.coordinate(), values).work();
    exact_cost_ += static_cast<double>((300 + 20 * d) * check.oracle(round).candidates().size());
  }

  constexpr std::size_t kPilotSize = 4;
  const std::vector<double> pilot =
      draw_sigma_rows(RandomStream(seed, "monotonicity pilot"), 0, kPilotSize);
  Scratch scratch;
  for (std::size_t i = 0; i < kPilotSize; ++i) {
    if (evaluate_line(std::span(pilot).subspan(i * d, d), scratch).exact)
      cost_ += exact_cost_ / kPilotSize;
  }
}

std::vector<Interval> MonotonicityLineSampler::ranges() const {
  return {{0, 1}, {0, 2}, kLogShift};
}

std::vector<Interval> MonotonicityLineSampler::offsets() const {
  return {{-kMassTolerance, kMassTolerance}, {}, {}};
}

std::vector<double> MonotonicityLineSampler::draw_sigma_rows(const RandomStream& stream,
                                                             std::uint64_t first,
                                                             std::size_t count) const {
  return check_.get_joint_noise().draw_sigmas(stream, check_.eta(), first, count);
}

double MonotonicityLineSampler::compute_union_mass(std::vector<double>& ends) const {
  for (double& end : ends) end *= check_.eta();
  check_.distribution().continuous()->survival(ends);
  double mass = 0;
  for (std::size_t i = 0; i < ends.size(); i += 2) mass += ends[i] - ends[i + 1];
  return std::clamp(mass, 0.0, 1.0);
}

// Floating-point filter: computes inner and outer approximations of the intervals of
// MonotonicityCheck::check_line. Rounding is monotone, so the outer one contains every violation.
MonotonicityLineSampler::LineResult MonotonicityLineSampler::evaluate_line(
    std::span<const double> sigma, Scratch& scratch) const {
  for (std::size_t round = 0; round < 2; ++round) rounds_[round].find(sigma, scratch.lines[round]);
  const std::vector<Interval>& first = scratch.lines[0].thresholds;
  const std::vector<Interval>& second = scratch.lines[1].thresholds;
  const Interval shift = check_.shift();
  scratch.inner.clear();
  scratch.outer.clear();
  LineResult result;
  for (std::size_t gap = 0; gap < below_.size(); ++gap) {
    if (below_[gap] == 0) continue;
    const std::size_t low = below_[gap] - 1;
    const Interval from{std::max(std::min(first[gap].lower, second[gap].lower), lowest_.lower),
                        std::max(std::min(first[gap].upper, second[gap].upper), lowest_.upper)};
    if (from.lower > highest_.upper) break;
    const Interval to{std::max(first[low].lower, second[low].lower),
                      std::max(first[low].upper, second[low].upper)};
    result.smallest_shift = std::max(result.smallest_shift, to.upper - from.lower);
    append_interval(scratch.outer, from.lower, std::min(to.upper - shift.lower, highest_.upper));
    const double inner_end = std::min(to.lower - shift.upper, highest_.lower);
    if (from.upper < inner_end) append_interval(scratch.inner, from.upper, inner_end);
  }
  if (scratch.outer.empty()) return result;

  const auto ends = static_cast<double>(scratch.inner.size() + scratch.outer.size());
  result.finding = scratch.inner.empty() ? Finding::kPossibleViolation : Finding::kViolated;
  result.mass = compute_union_mass(scratch.inner);
  const double mass_error = compute_union_mass(scratch.outer) - result.mass +
                            4 * ContinuousDistribution::kSurvivalError * ends;
  if (mass_error <= kMassTolerance) return result;

  const MonotonicityCheck::Line line = check_.check_line(sigma);
  return {std::clamp(static_cast<double>(line.mass.value), 0.0, 1.0),
          line.witness ? Finding::kViolated : Finding::kNoViolation, line.smallest_shift, true};
}

void MonotonicityLineSampler::draw(std::uint64_t first, std::size_t count,
                                   std::span<double> values) const {
  const std::size_t d = check_.domain().dimension();
  const std::vector<double> rows = draw_sigma_rows(stream_, first, count);
  Scratch scratch;
  for (std::size_t i = 0; i < count; ++i) {
    const LineResult result = evaluate_line(std::span(rows).subspan(i * d, d), scratch);
    values[i] = result.mass;
    values[count + i] = static_cast<double>(result.finding);
    values[2 * count + i] =
        std::clamp(std::log2(result.smallest_shift), kLogShift.lower, kLogShift.upper);
  }
}

bool MonotonicityLineSampler::is_violation_free(const RunOutcome& outcome) {
  return outcome.largest[1] <= static_cast<double>(Finding::kNoViolation);
}

// Checks the lines with a possible violation exactly, in draw order, within a work limit.
std::optional<MonotonicityWitness> MonotonicityLineSampler::witness(
    const RunOutcome& outcome) const {
  if (is_violation_free(outcome)) return std::nullopt;
  Scratch scratch;
  double work = 0;
  for (std::uint64_t draw = outcome.largest_draw[1]; draw < outcome.draws && work < 5e7; ++draw) {
    const std::vector<double> sigma = draw_sigma_rows(stream_, draw, 1);
    work += cost_;
    if (evaluate_line(sigma, scratch).finding == Finding::kNoViolation) continue;
    if (auto found = check_.check_line(sigma).witness) return found;
    work += exact_cost_;
  }
  return std::nullopt;
}

std::vector<double> MonotonicityLineSampler::get_longest_line(const RunOutcome& outcome) const {
  if (outcome.draws == 0) return {};
  return draw_sigma_rows(stream_, outcome.largest_draw[2], 1);
}

std::optional<double> MonotonicityLineSampler::smallest_shift(const RunOutcome& outcome) {
  if (outcome.draws == 0) return std::nullopt;
  const double shift = std::exp2(outcome.largest[2]) * (1 + 0x1p-40);
  return std::isfinite(shift) ? std::optional(shift) : std::nullopt;
}

}  // namespace ftpl
