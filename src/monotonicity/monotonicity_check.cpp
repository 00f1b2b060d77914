#include "monotonicity/monotonicity_check.h"

#include <algorithm>
#include <stdexcept>

#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "model/noise/joint_noise.h"
#include "oracle/enumerated/exact.h"
#include "stability/exact/exact_displacements.h"

namespace ftpl {
namespace {

LazyExactBreakpoint make_support_endpoint(const std::optional<Rational>& end, double infinity) {
  return end ? LazyExactBreakpoint(&*end) : LazyExactBreakpoint(infinity);
}

}  // namespace

// A sweep over both rounds' envelopes. The greatest minimizer is at least x from the position a
// where a leader with coordinate x first leads. The least minimizer is below x - delta up to the
// position b where the last leader below x - delta ends. So the violation set is the union of the
// closed intervals [a, b - shift].
class MonotonicityCheck::LineScan {
 public:
  LineScan(const MonotonicityCheck& check, std::span<const double> sigma)
      : check_(check),
        density_(check.distribution().get_density()),
        lowest_(make_support_endpoint(check.scaled_ends_[0], -HUGE_VAL)),
        highest_(make_support_endpoint(check.scaled_ends_[1], HUGE_VAL)) {
    for_both_rounds(check.oracles_, [&](std::size_t round) {
      envelopes_[round].emplace(check.oracle(round), check.coordinate_,
                                std::vector<Rational>(sigma.begin(), sigma.end()));
    });
  }

  Line scan() {
    // Per round: the index of the next leader, and the number of leaders below high - delta.
    std::array<std::size_t, 2> next{};
    std::array<std::size_t, 2> below{};
    double high = -HUGE_VAL;
    while (const auto round = get_next_round(next)) {
      const LazyExactBreakpoint from = std::max(start(*round, next[*round]), lowest_);
      if (highest_ < from) break;
      high = std::max(high, envelopes_[*round]->position(next[*round]++));
      for (std::size_t other = 0; other < 2; ++other) {
        const LowerEnvelope& envelope = *envelopes_[other];
        // The last leader of either round has the domain's greatest coordinate, so it is never
        // below high - delta.
        while (below[other] < envelope.breakpoints() &&
               check_.exceeds_delta(high, envelope.position(below[other]))) {
          ++below[other];
        }
        if (below[other] > 0) add_violation_segment(from, envelope, below[other] - 1);
      }
    }
    close_segment();
    if (density_ == nullptr && line_.witness) line_.mass = {0, kExtendedInfinity};
    if (longest_segment_) line_.smallest_shift = compute_required_shift();
    return line_;
  }

 private:
  struct Segment {
    LazyExactBreakpoint from;
    LazyExactBreakpoint to;
  };

  LazyExactBreakpoint start(std::size_t round, std::size_t leader) const {
    return leader == 0 ? LazyExactBreakpoint(-HUGE_VAL)
                       : LazyExactBreakpoint(*envelopes_[round], leader - 1, check_.eta_);
  }

  std::optional<std::size_t> get_next_round(const std::array<std::size_t, 2>& next) const {
    const bool first_left = next[0] < envelopes_[0]->leaders().size();
    if (next[1] == envelopes_[1]->leaders().size())
      return first_left ? std::optional<std::size_t>(0) : std::nullopt;
    return first_left && !(start(1, next[1]) < start(0, next[0])) ? 0 : 1;
  }

  void add_violation_segment(const LazyExactBreakpoint& from, const LowerEnvelope& envelope,
                             std::size_t breakpoint) {
    // If sigma is unbounded below, both envelopes start at the least coordinate.
    if (from.infinite())
      throw std::logic_error("the envelopes of rounds t and t + 1 start at different coordinates");
    const LazyExactBreakpoint end(envelope, breakpoint, check_.eta_);
    update_required_shift({from, end});
    const LazyExactBreakpoint to =
        std::min(LazyExactBreakpoint(envelope, breakpoint, check_.eta_, &check_.shift_), highest_);
    if (to < from) return;
    if (open_segment_ && !(open_segment_->to < from)) {
      open_segment_->to = std::max(open_segment_->to, to);
      return;
    }
    close_segment();
    open_segment_ = {from, to};
  }

  void update_required_shift(const Segment& unshifted) {
    const auto upper = [](Ball length) {
      return length.value + Ball::rounded(length.value, length.error).error;
    };
    Ball length = unshifted.to.approximate() - unshifted.from.approximate();
    if (upper(length) <= longest_lower_bound_) return;
    if (length.error > 1e-11 * length.value)
      length = to_ball(unshifted.to.exact() - unshifted.from.exact());
    longest_lower_bound_ = std::max(longest_lower_bound_, length.value - 2 * length.error);
    second_longest_ = std::max(second_longest_, std::min(longest_, upper(length)));
    if (upper(length) <= longest_) return;
    longest_ = upper(length);
    longest_segment_ = unshifted;
  }

  // Exact for the interval with the greatest length bound, and an upper bound for the others.
  double compute_required_shift() const {
    const double longest_length =
        enclose((longest_segment_->to.exact() - longest_segment_->from.exact()) /
                Rational(check_.eta_))
            .upper;

    return std::max(longest_length, (Ball{second_longest_} / Ball{check_.eta_}).interval().upper);
  }

  void close_segment() {
    if (!open_segment_) return;
    const auto& [from, to] = *open_segment_;
    if (density_ != nullptr && from < to) {
      const Ball approximate_mass = compute_mass_between(*density_, from, to, false);
      line_.mass = line_.mass + (approximate_mass.error <= 1e-10 * approximate_mass.value
                                     ? approximate_mass
                                     : compute_mass_between(*density_, from, to, true));
    }
    if (!witness_is_double_)
      choose_witness(from.exact() / Rational(check_.eta_), to.exact() / Rational(check_.eta_));
    open_segment_.reset();
  }

  void choose_witness(const Rational& from, const Rational& to) {
    const Rational middle = (from + to) / 2;
    const Interval enclosure = enclose(middle);
    Rational value = middle;
    for (const double candidate : {enclosure.upper, enclosure.lower}) {
      if (std::isfinite(candidate) && from <= Rational(candidate) && Rational(candidate) <= to) {
        value = Rational(candidate);
        witness_is_double_ = true;
      }
    }
    if (line_.witness && !witness_is_double_) return;
    line_.witness = check_.at(envelopes_[0]->get_sigma_at(value));
    if (!line_.witness)
      throw std::logic_error("the exact oracle does not confirm the witness of a line's violation");
  }

  const MonotonicityCheck& check_;
  const Density* density_;
  LazyExactBreakpoint lowest_;
  LazyExactBreakpoint highest_;
  std::array<std::optional<LowerEnvelope>, 2> envelopes_;
  Line line_;
  std::optional<Segment> open_segment_;
  bool witness_is_double_ = false;
  std::optional<Segment> longest_segment_;
  // In units of z: upper bounds on the two greatest unshifted lengths, and a lower bound on the
  // greatest.
  ExtendedFloat longest_ = 0;
  ExtendedFloat second_longest_ = 0;
  ExtendedFloat longest_lower_bound_ = 0;
};

MonotonicityCheck::MonotonicityCheck(const RoundOracles& oracles, const JointNoise& noise,
                                     double eta, std::size_t coordinate,
                                     const MonotonicityOptions& options)
    : oracles_(oracles),
      joint_noise_(noise),
      eta_(eta),
      coordinate_(coordinate),
      shift_(options.shift.to_rational()),
      shift_bounds_(options.shift.enclose()),
      exact_shift_(options.shift),
      delta_(options.delta),
      delta_bounds_(widen(options.delta.enclose(), 2 * get_coordinate_error(domain()))),
      support_ends_(distribution(), options.exact_eta.value_or(ExactReal(eta))),
      scaled_ends_{support_ends_.get_outer(0), support_ends_.get_outer(1)} {
  const ExactReal exact_eta = options.exact_eta.value_or(ExactReal(eta));
  noise_ = make_exact_noise(noise, Precision::kDouble, exact_eta, eta);
  for (std::optional<Rational>& end : scaled_ends_) {
    if (end) *end *= Rational(eta);
  }
  if (const ExactTotals* totals = oracle(1).get_exact_totals()) {
    const double error = totals->get_bound().error;
    if (error == 0 && get_coordinate_error(domain()) == 0) return;
    shift_bounds_ =
        widen(shift_bounds_, 0x1p-32 * shift_bounds_.upper +
                                 (error == 0 ? 0 : 4 * error / bound_min_distance(domain())));
    shift_bounds_.lower = std::max(shift_bounds_.lower, 0.0);
  }
}

bool MonotonicityCheck::has_rational_oracles() const {
  return !has_exact_oracles() || (is_rational(oracle(1)) && exact_shift_.is_rational());
}

bool MonotonicityCheck::exceeds_delta(double high, double low) const {
  if (high <= low) return false;
  // Rounding is monotone, so comparing the rounded difference with a double is safe.
  if (high - low < delta_bounds_.lower) return false;
  if (high - low > delta_bounds_.upper) return true;
  const ExactReal decrease = to_exact_coordinate(domain(), coordinate_, high) -
                             to_exact_coordinate(domain(), coordinate_, low);
  return compare_exactly(decrease, delta_).value_or(1) > 0;
}

std::optional<MonotonicityWitness> MonotonicityCheck::at(const std::vector<Rational>& sigma) const {
  return at(std::vector<ExactReal>(sigma.begin(), sigma.end()));
}

std::optional<MonotonicityWitness> MonotonicityCheck::at(
    const std::vector<ExactReal>& sigma) const {
  std::vector<ExactReal> shifted = sigma;
  shifted[coordinate_] = shifted[coordinate_] + (has_exact_oracles() ? exact_shift_ : shift_.exact);
  MonotonicityWitness witness;
  double high = -HUGE_VAL;
  double low = HUGE_VAL;
  for (std::size_t round = 0; round < 2; ++round) {
    const ExactMinimizers at_sigma = find_exact_minimizers(oracle(round), sigma);
    for (const PointIndex point : at_sigma.points) {
      if (domain().at(point, coordinate_) <= high) continue;
      high = domain().at(point, coordinate_);
      witness.high = point;
      witness.high_round = oracles_.round.number + round;
    }
    const ExactMinimizers at_shifted = find_exact_minimizers(oracle(round), shifted);
    for (const PointIndex point : at_shifted.points) {
      if (domain().at(point, coordinate_) >= low) continue;
      low = domain().at(point, coordinate_);
      witness.low = point;
      witness.low_round = oracles_.round.number + round;
    }
    witness.is_decided &= at_sigma.is_decided && at_shifted.is_decided;
  }
  if (!exceeds_delta(high, low)) return std::nullopt;
  witness.is_decided &=
      compare_exactly(get_exact_coordinate(domain(), witness.high, coordinate_),
                      get_exact_coordinate(domain(), witness.low, coordinate_) + delta_)
          .has_value();
  for (const ExactReal& value : sigma) witness.sigma.push_back(value.to_rational());
  return witness;
}

MonotonicityCheck::Line MonotonicityCheck::check_line(std::span<const double> sigma) const {
  return LineScan(*this, sigma).scan();
}

}  // namespace ftpl
