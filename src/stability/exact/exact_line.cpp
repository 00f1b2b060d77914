// Exact integration for d = 1. The merged breakpoints of both rounds' lower envelopes partition the
// line into segments on which both leaders are constant.
#include <algorithm>
#include <optional>

#include "geometry/segment_overlay.h"
#include "runtime/cancellation.h"
#include "stability/exact/exact_breakpoint.h"
#include "stability/exact/exact_displacements.h"

namespace ftpl {
namespace {

class LineIntegrator {
 public:
  LineIntegrator(const LowerEnvelope& before, const LowerEnvelope& after, const Round& round,
                 Rates rates, const Density& density)
      : before_(before), after_(after), round_(round), rates_(rates), density_(density) {}

  // Accumulates the segments of round t's leaders with indices in [first, first + size).
  void add(std::size_t first, std::size_t size, DisplacementAccumulator& accumulator) const {
    const LazyExactBreakpoint start = first == 0
                                          ? LazyExactBreakpoint(-HUGE_VAL)
                                          : get_segment_end(before_, first - 1, rates_.before);
    std::size_t first_after = 0;
    for (std::size_t search_end = after_.breakpoints(); first_after < search_end;) {
      const std::size_t middle = (first_after + search_end) / 2;
      if (start < get_segment_end(after_, middle, rates_.after)) {
        search_end = middle;
      } else {
        first_after = middle + 1;
      }
    }
    for_each_overlap(
        {first, first + size}, {first_after, after_.leaders().size()}, start,
        [&](std::size_t i, std::size_t j, const LazyExactBreakpoint& /*from*/) {
          return find_end(i, j);
        },
        [&](std::size_t i, std::size_t j, const LazyExactBreakpoint& from,
            const LazyExactBreakpoint& to) {
          if (i % 256 == 0) Cancellation::check();
          if (before_.leaders()[i] != after_.leaders()[j]) add_segment(i, j, from, to, accumulator);
        });
  }

 private:
  OverlapEnd<LazyExactBreakpoint> find_end(std::size_t i, std::size_t j) const {
    const LazyExactBreakpoint earlier = get_segment_end(before_, i, rates_.before);
    const LazyExactBreakpoint later = get_segment_end(after_, j, rates_.after);
    const auto shift = compute_breakpoint_shift(i, j);
    if (!shift) return get_earlier_end(earlier, later);
    return {shift->value >= 0 ? earlier : later, shift->value >= 0, shift->value <= 0};
  }

  static LazyExactBreakpoint get_segment_end(const LowerEnvelope& envelope, std::size_t leader,
                                             double rate) {
    return leader < envelope.breakpoints() ? LazyExactBreakpoint(envelope, leader, rate)
                                           : LazyExactBreakpoint(HUGE_VAL);
  }

  // Breakpoint j of round t + 1 minus breakpoint i of round t, if both separate the same two
  // points. The difference depends only on l_t, so there is no cancellation for large L_t.
  std::optional<Ball> compute_breakpoint_shift(std::size_t i, std::size_t j) const {
    if (!rates_.fixed() || i >= before_.breakpoints() || j >= after_.breakpoints())
      return std::nullopt;
    const PointIndex low = before_.leaders()[i];
    const PointIndex high = before_.leaders()[i + 1];
    if (low != after_.leaders()[j] || high != after_.leaders()[j + 1]) return std::nullopt;
    return Ball{rates_.before} * difference(round_.loss[high], round_.loss[low]) /
           difference(before_.position(i + 1), before_.position(i));
  }

  void add_segment(std::size_t i, std::size_t j, const LazyExactBreakpoint& from,
                   const LazyExactBreakpoint& to, DisplacementAccumulator& accumulator) const {
    // The segment may lie between the two rounds' positions of the same breakpoint.
    std::optional<Ball> length;
    if (before_.position(i) > after_.position(j)) {
      if (i > 0) length = compute_breakpoint_shift(i - 1, j);
    } else if (j > 0) {
      length = compute_breakpoint_shift(i, j - 1);
      if (length) length->value = -length->value;
    }
    if (length && !are_segments_longer(*length, i, j)) length.reset();
    accumulator.add(before_.leaders()[i], after_.leaders()[j], [&](bool exactly) {
      return compute_mass_between(density_, from, to, exactly, length ? &*length : nullptr);
    });
  }

  // Whether both leaders' segments are certainly longer than `length`, which excludes any other
  // breakpoint in between.
  bool are_segments_longer(const Ball& length, std::size_t i, std::size_t j) const {
    const auto is_longer = [&](const LowerEnvelope& envelope, std::size_t leader) {
      if (leader == 0 || leader == envelope.breakpoints()) return true;
      const Ball segment_length =
          envelope.approximate_breakpoint(leader) - envelope.approximate_breakpoint(leader - 1);
      return (Ball{rates_.before} * segment_length - length).sign() == 1;
    };
    return is_longer(before_, i) && is_longer(after_, j);
  }

  const LowerEnvelope& before_;
  const LowerEnvelope& after_;
  const Round& round_;
  Rates rates_;
  const Density& density_;
};

}  // namespace

DisplacementAccumulator integrate_displacements_1d(const RoundOracles& oracles, Rates rates,
                                                   const Density& density,
                                                   const DisplacementAccumulator& empty) {
  std::array<std::optional<LowerEnvelope>, 2> envelopes;
  for_both_rounds(oracles, [&](std::size_t i) {
    envelopes[i].emplace(i == 0 ? *oracles.before : *oracles.after, 0, std::vector<Rational>(1));
  });
  const LineIntegrator integrator(*envelopes[0], *envelopes[1], oracles.round, rates, density);
  return accumulate_in_parallel(
      envelopes[0]->leaders().size(), 4096, empty,
      [&](std::size_t first, std::size_t size, DisplacementAccumulator& accumulator) {
        integrator.add(first, size, accumulator);
      });
}

}  // namespace ftpl
