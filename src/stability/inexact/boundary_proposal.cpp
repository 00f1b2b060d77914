#include "stability/inexact/boundary_proposal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "model/domain/pair_geometry.h"
#include "model/noise/precision.h"
#include "oracle/enumerated/open_segments.h"
#include "oracle/measure.h"
#include "stability/cost_model.h"
#include "stability/inexact/contender_search.h"
#include "stability/inexact/ideal_plan.h"
#include "stability/inexact/noise_slabs.h"

namespace ftpl {
namespace {

// The intermediate results of consecutive draws. A position is a value of the base distribution:
// Z_k is its conditional shift plus the position times its conditional scale.
struct BoundaryBatch {
  std::vector<double> noise{};
  std::vector<double> rounded_noise{};  // empty unless both rounds round the noise alike
  std::vector<double> margins{};
  CandidateLists contenders{};
  std::vector<std::array<double, 2>> scores{};  // of each of contenders.points, in both rounds
  std::vector<OpenSegment> segments{};
  std::vector<SlabPosition> cuts{};         // of the drawn noise on each segment's line
  std::vector<std::size_t> segment_ends{};  // per draw
  std::vector<double> ends{};               // the two positions of each segment
  double work = 0;

  std::span<const double> get_scored_noise() const {
    return rounded_noise.empty() ? noise : rounded_noise;
  }
};

// The buffers of one draw.
struct LineScratch {
  explicit LineScratch(std::size_t row_size)
      : noise(row_size), shifts(row_size), cuts(row_size), lower(row_size), upper(row_size) {}

  void reserve_contenders(std::size_t count) {
    if (count <= slopes.size()) return;
    slopes.resize(count);
    for (std::vector<float>& values : scores) values.resize(count);
  }

  std::vector<double> noise;
  std::vector<double> shifts;
  std::vector<SlabPosition> cuts;
  std::vector<float> lower;
  std::vector<float> upper;
  std::vector<const float*> slopes;
  std::array<std::vector<float>, 2> scores;
};

class BoundaryProposal final : public NoiseProposal {
 public:
  explicit BoundaryProposal(const RoundContext& context)
      : round_(context.oracle.get_enumerated().round),
        d_(round_.domain->dimension()),
        row_size_((d_ + SegmentQuery::kGroupSize - 1) / SegmentQuery::kGroupSize *
                  SegmentQuery::kGroupSize),
        noise_(context.noise),
        base_(*noise_.get_base().continuous()),
        rounding_precision_(context.rates.fixed() ? context.problem.noise.precision
                                                  : Precision::kDouble),
        rate_(context.rates.before),
        measure_(context.options.measure),
        noise_stream_(context.options.seed, "boundary noise", 0, Generator::kThreefry),
        choice_stream_(context.options.seed, "boundary choice"),
        search_(context),
        slabs_(base_, 1) {
    const Domain& domain = *round_.domain;
    for (std::size_t k = 0; k < d_; ++k) {
      scales_.push_back(noise_.get_conditional_scale(k));
      inverse_scales_.push_back(1 / scales_[k]);
      max_score_range_ = std::max(max_score_range_, scales_[k] * domain.box()[k].width());
    }
    row_indices_.resize(domain.size());
    coordinates_.resize(search_.get_candidates().size() * row_size_);
    slopes_.resize(coordinates_.size());
    for (PointIndex row = 0; const PointIndex point : search_.get_candidates()) {
      for (std::size_t k = 0; k < d_; ++k) {
        coordinates_[row * row_size_ + k] = domain.at(point, k);
        slopes_[row * row_size_ + k] = static_cast<float>(
            std::abs(domain.at(point, k) - domain.box()[k].lower) * scales_[k] / max_score_range_);
      }
      row_indices_[point] = row++;
    }
    select_slab_width();
  }

  ProposedDraws draw(std::uint64_t first, std::size_t count) const override {
    BoundaryBatch batch = find_segments(first, count);
    std::vector<double> tails = batch.ends;
    base_.survival(tails);
    std::vector<double> uniforms(2 * count);
    choice_stream_.fill(first, 2, uniforms);
    ProposedDraws draws{std::vector<double>(count), std::vector<double>(count)};
    std::vector<std::size_t> chosen(count);
    std::vector<double> redrawn(count, 0.5);
    std::vector<double> cumulative;
    for (std::size_t i = 0, start = 0; i < count; start = batch.segment_ends[i++]) {
      cumulative.resize(batch.segment_ends[i] - start);
      double total = 0;
      for (std::size_t s = start; s < batch.segment_ends[i]; ++s) {
        const OpenSegment segment = batch.segments[s];
        const std::size_t slab = batch.cuts[s].slab;
        total += slab == NoiseSlabs::kOutside
                     ? static_cast<double>(segment.begin <= 0 && segment.end > 0)
                     : std::max(tails[2 * s] - tails[2 * s + 1], 0.0) / slabs_.get_mass(slab);
        cumulative[s - start] = total;
      }
      draws.weights[i] = std::min(total / static_cast<double>(d_), 1.0);
      if (total == 0) continue;
      const double threshold = std::max(uniforms[2 * i] * total, 0x1p-1074);
      std::size_t s = start;
      for (const double sum : cumulative) s += static_cast<std::size_t>(sum < threshold);
      chosen[i] = s;
      redrawn[i] =
          std::clamp(tails[2 * s + 1] + uniforms[2 * i + 1] * (tails[2 * s] - tails[2 * s + 1]),
                     1e-300, 1 - 0x1p-53);
    }
    base_.inverse_survival(redrawn);
    draws.steps.reserve(count * d_);
    std::vector<double> lengths(d_);
    for (std::size_t i = 0; i < count; ++i) {
      if (draws.weights[i] == 0) continue;
      const std::size_t s = chosen[i];
      const std::size_t k = batch.segments[s].coordinate;
      const double position =
          std::min(std::max(redrawn[i], batch.ends[2 * s]), batch.ends[2 * s + 1]);
      const double shift = batch.cuts[s].slab == NoiseSlabs::kOutside
                               ? 0
                               : (position - batch.cuts[s].position) * scales_[k];
      if (measure_move(batch, i, k, shift, lengths, draws)) continue;
      const Interval support = noise_.get_marginal(k).support();
      double& value = batch.noise[i * d_ + k];
      value = std::clamp(value + shift, support.lower, support.upper);
      draws.open_rows.push_back(i);
      draws.noise.append_range(std::span(batch.noise).subspan(i * d_, d_));
    }
    draws.work = batch.work + static_cast<double>(4 * draws.steps.size());
    return draws;
  }

  double get_max_weight() const override { return 1; }
  // Each end of a segment or a slab has the error of one tail probability and of one quantile.
  double get_error_probability() const override {
    return (slabs_.get_count() + 1) * (SegmentQuery::kMaxSegmentsPerLine + 1) * 16 *
               ContinuousDistribution::kSurvivalError +
           static_cast<double>(d_) * base_.get_approximation_error();
  }

 private:
  // The variance falls as the slabs widen, at first in inverse proportion, while the number of
  // contenders grows exponentially. So they widen for as long as a draw's work grows slowly.
  void select_slab_width() {
    constexpr std::size_t kPilotDraws = 64;
    constexpr int kMinSlabExponent = -6;
    constexpr int kMaxSlabExponent = 2;
    double previous_work = HUGE_VAL;
    for (int exponent = kMinSlabExponent; exponent <= kMaxSlabExponent; ++exponent) {
      const double width = std::ldexp(1.0, exponent);
      NoiseSlabs previous = std::exchange(slabs_, NoiseSlabs(base_, width));
      const double work = find_segments(kFirstPilotDraw / 2, kPilotDraws).work;
      if (work > (width > 1 ? 1.55 : 1.8) * previous_work) {
        slabs_ = std::move(previous);
        return;
      }
      previous_work = work;
    }
  }

  BoundaryBatch find_segments(std::uint64_t first, std::size_t count) const {
    BoundaryBatch batch{std::vector<double>(count * d_)};
    noise_.draw(noise_stream_, first, batch.noise);
    if (rounding_precision_ != Precision::kDouble) {
      batch.rounded_noise = scale_noise(batch.noise, rate_, rounding_precision_);
      for (double& value : batch.rounded_noise) value *= rate_;
    }
    std::vector<double> slacks(count);
    std::vector<double> magnitudes(d_);
    const double width = slabs_.get_width() * (1 + 4 * kPadding);
    batch.margins.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < d_; ++k)
        magnitudes[k] = std::abs(batch.noise[i * d_ + k]) + width * scales_[k];
      batch.margins[i] = search_.bound_margin(magnitudes, !batch.rounded_noise.empty());
      slacks[i] = batch.margins[i] + width * max_score_range_;
    }
    batch.contenders = search_.find_contenders(batch.get_scored_noise(), slacks);
    batch.scores.resize(batch.contenders.points.size());
    batch.segments.reserve(count * d_);
    batch.cuts.reserve(count * d_);
    batch.ends.reserve(2 * count * d_);
    LineScratch scratch(row_size_);
    for (std::size_t i = 0; i < count; ++i) {
      if (batch.contenders.of(i).size() != 1) walk_lines(batch, i, scratch);
      batch.segment_ends.push_back(batch.segments.size());
    }
    batch.work += batch.contenders.work +
                  static_cast<double>(count) *
                      (noise_.predict_dependence_work() + static_cast<double>(60 + 10 * d_)) +
                  static_cast<double>(30 * batch.segments.size());
    return batch;
  }

  // Sets the scores of draw i, and returns the greatest magnitude of their float32 copies.
  double score_contenders(BoundaryBatch& batch, std::size_t i, double inverse_unit,
                          LineScratch& scratch) const {
    const std::span<const PointIndex> points = batch.contenders.of(i);
    std::array<double, 2>* scores = batch.scores.data() + batch.contenders.ends[i] - points.size();
    std::ranges::copy(batch.get_scored_noise().subspan(i * d_, d_), scratch.noise.begin());
    scratch.reserve_contenders(points.size());
    double magnitude = 0;
    for (std::size_t j = 0; j < points.size(); ++j) {
      const std::size_t row = row_indices_[points[j]] * row_size_;
      const double gain = compute_dot_product(scratch.noise, &coordinates_[row]);
      scratch.slopes[j] = &slopes_[row];
      for (std::size_t round = 0; round < 2; ++round) {
        scores[j][round] = gain - search_.get_loss(round, points[j]);
        const double scaled = (scores[j][round] - scores[0][round]) * inverse_unit;
        magnitude = std::max(magnitude, std::abs(scaled));
        scratch.scores[round][j] = static_cast<float>(scaled);
      }
    }
    return magnitude;
  }

  // Appends the segments of draw i.
  void walk_lines(BoundaryBatch& batch, std::size_t i, LineScratch& scratch) const {
    constexpr double kMaxScaledScore = 1e30;
    constexpr std::size_t kMaxContenders = 1U << 24U;  // indices are floats in the kernel
    const double width = slabs_.get_width();
    const std::span<const double> noise = std::span(batch.noise).subspan(i * d_, d_);
    if (!noise_.is_independent()) noise_.compute_conditional_shifts(noise, scratch.shifts);
    for (std::size_t k = 0; k < d_; ++k) {
      const double position = (noise[k] - scratch.shifts[k]) * inverse_scales_[k];
      const SlabPosition cut = slabs_.locate(position);
      scratch.cuts[k] = cut;
      scratch.lower[k] = -cut.fraction - kPadding;
      scratch.upper[k] = (cut.slab == NoiseSlabs::kOutside ? 0 : 1 - cut.fraction) + kPadding;
    }
    const double inverse_unit = 1 / (width * max_score_range_);
    const double margin = batch.margins[i] * inverse_unit;
    const double magnitude = margin + score_contenders(batch, i, inverse_unit, scratch);
    const std::size_t contender_count = batch.contenders.of(i).size();
    const std::size_t first_segment = batch.segments.size();
    if (contender_count > 0 && contender_count < kMaxContenders && magnitude < kMaxScaledScore &&
        std::isnormal(inverse_unit)) {
      batch.work +=
          append_open_segments({std::span(scratch.slopes).first(contender_count),
                                {scratch.scores[0].data(), scratch.scores[1].data()},
                                static_cast<float>(margin + bound_segment_rounding(magnitude)),
                                scratch.lower,
                                scratch.upper},
                               batch.segments);
    } else {
      for (std::uint32_t k = 0; k < d_; ++k)
        batch.segments.push_back({k, scratch.lower[k], scratch.upper[k]});
    }
    for (const OpenSegment segment : std::span(batch.segments).subspan(first_segment)) {
      const SlabPosition cut = scratch.cuts[segment.coordinate];
      batch.cuts.push_back(cut);
      batch.ends.push_back(
          std::max(cut.position + segment.begin * width, slabs_.get_start(cut.slab)));
      batch.ends.push_back(
          std::min(cut.position + segment.end * width, slabs_.get_start(cut.slab + 1)));
    }
    const std::size_t search_work = 50 + 4 * d_ + contender_count * (20 + row_size_ / 4);
    batch.work += noise_.predict_dependence_work() + static_cast<double>(search_work);
  }

  // The size of `noise` is a multiple of 4.
  static double compute_dot_product(std::span<const double> noise, const double* coordinates) {
    std::array<double, 4> sums{};
    for (std::size_t k = 0; k < noise.size(); k += 4) {
      for (std::size_t lane = 0; lane < 4; ++lane)
        sums[lane] += noise[k + lane] * coordinates[k + lane];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }

  // Adds the move of draw i with Z_k increased by `shift` to `draws`. Returns false if a round may
  // tie there.
  bool measure_move(const BoundaryBatch& batch, std::size_t i, std::size_t k, double shift,
                    std::span<double> lengths, ProposedDraws& draws) const {
    const std::span<const PointIndex> points = batch.contenders.of(i);
    if (points.empty()) return false;
    const std::size_t offset = batch.contenders.ends[i] - points.size();
    TwoRoundLeaders found;
    for (std::size_t j = 0; j < points.size(); ++j) {
      const double gain = shift * get_coordinates(points[j])[k];
      const auto [before, after] = batch.scores[offset + j];
      found.add(points[j], {before + gain, after + gain});
    }
    if (!found.are_untied(batch.margins[i])) return false;
    const std::array<PointIndex, 2> leaders = found.points;
    const double* from = get_coordinates(leaders[0]);
    const double* to = get_coordinates(leaders[1]);
    for (std::size_t axis = 0; axis < d_; ++axis) {
      lengths[axis] = std::abs(from[axis] - to[axis]);
      draws.steps.push_back({i, axis + 1, lengths[axis]});
    }
    draws.moves[i] = measure_ == Measure::kLoss ? round_.loss[leaders[0]] - round_.loss[leaders[1]]
                                                : compute_step_norm(measure_, lengths);
    return true;
  }

  const double* get_coordinates(PointIndex point) const {
    return &coordinates_[row_indices_[point] * row_size_];
  }

  // Extends each line beyond its slab by more than float32 rounds its ends.
  static constexpr float kPadding = 0x1p-20F;

  const Round& round_;
  std::size_t d_;
  std::size_t row_size_;  // d, padded
  JointNoise noise_;
  const ContinuousDistribution& base_;
  Precision rounding_precision_;  // of BoundaryBatch::rounded_noise
  double rate_;
  Measure measure_;
  RandomStream noise_stream_;
  RandomStream choice_stream_;
  ContenderSearch search_;
  NoiseSlabs slabs_;
  std::vector<double> scales_;
  std::vector<double> inverse_scales_;
  double max_score_range_ = 1e-300;  // the greatest change of a score gap per unit of position
  // One row per candidate. The slopes are those of the scores, over max_score_range_.
  std::vector<PointIndex> row_indices_;
  std::vector<double> coordinates_;
  std::vector<float> slopes_;
};

}  // namespace

bool is_point_cloud(const RoundContext& context, std::size_t min_dimension) {
  const RoundOracles* oracles = context.oracle.as_enumerated();
  if (oracles == nullptr) return false;
  const Domain& domain = *oracles->round.domain;
  return domain.dimension() >= min_dimension && domain.axes().empty() && !get_subset_family(domain);
}

// On a grid most lines are parallel to a boundary, so there it competes only with plain draws.
bool is_boundary_sampling_promising(const RoundContext& context) {
  constexpr std::size_t kMinCloudDimension = 5;
  if (context.oracle.as_enumerated() == nullptr || !context.noise.is_continuous() ||
      context.get_entry_count() > cost_model::kMaxStratifiedEntries) {
    return false;
  }
  const bool is_cloud = is_point_cloud(context, kMinCloudDimension);
  if (!context.noise.is_independent())
    return is_cloud || (!is_ideal(context.problem) && !IdealPlan::is_promising(context));
  return is_cloud && (!is_ideal(context.problem) || context.options.measure != Measure::kL1);
}

std::unique_ptr<const NoiseProposal> make_boundary_proposal(const RoundContext& context) {
  return std::make_unique<BoundaryProposal>(context);
}

}  // namespace ftpl
