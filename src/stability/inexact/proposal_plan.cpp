#include "stability/inexact/proposal_plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "oracle/ties/tie_rule_spec.h"
#include "runtime/cancellation.h"
#include "stability/cost_model.h"
#include "stability/displacements.h"
#include "stability/plain/pilot_sums.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

class ProposalSampler final : public SparseSampler {
 public:
  ProposalSampler(RoundContext& context, std::unique_ptr<const NoiseProposal> proposal)
      : proposal_(std::move(proposal)),
        solver_(context.get_solver()),
        options_(context.design_options),
        uses_random_(TieRuleSpec(context.problem).uses_random()),
        move_range_(get_displacement_ranges(solver_, options_.measure)[0]),
        quantity_ranges_(context.get_quantity_ranges()) {
    pilot_.width = ranges()[0].width();
    double work = 0;
    while (work < cost_model::kPilotWork &&
           static_cast<double>(pilot_.draw_count) < cost_model::kMaxPilotDraws) {
      work += add_pilot_chunk();
    }
    cost_ = work / static_cast<double>(pilot_.draw_count);
  }

  std::vector<Interval> ranges() const override {
    return scale_ranges({0, proposal_->get_max_weight()});
  }
  std::vector<Interval> offsets() const override {
    return scale_ranges({-proposal_->get_error_probability(), proposal_->get_error_probability()});
  }
  std::vector<SparseValue> draw_sparse(std::uint64_t first, std::size_t count) const override {
    double work = 0;
    return evaluate(first, count, work);
  }
  double cost() const override { return cost_; }

  double predict_work() const {
    return cost_ *
           pilot_.predict_draws(options_.target, offsets()[0], options_.total_error_probability);
  }
  void extend_pilot(double max_work) {
    while (pilot_.should_double(cost_, max_work)) {
      for (const std::size_t end = 2 * pilot_.draw_count; pilot_.draw_count < end;)
        add_pilot_chunk();
    }
  }

 private:
  // Returns the work done.
  double add_pilot_chunk() {
    constexpr std::size_t kChunkSize = 256;
    Cancellation::check();
    double work = 0;
    for (const SparseValue& entry :
         evaluate(kFirstPilotDraw + pilot_.draw_count, kChunkSize, work)) {
      if (entry.quantity == 0) pilot_.add(entry.value);
    }
    pilot_.draw_count += kChunkSize;
    return work;
  }

  std::vector<Interval> scale_ranges(Interval factor) const {
    std::vector<Interval> scaled = quantity_ranges_;
    for (Interval& range : scaled) range = range * factor;
    return scaled;
  }

  std::vector<SparseValue> evaluate(std::uint64_t first, std::size_t count, double& work) const {
    ProposedDraws draws = proposal_->draw(first, count);
    work += draws.work;
    // The solver's range does not allow for the rounding of another's sum of losses.
    for (double& move : draws.moves) move = std::clamp(move, move_range_.lower, move_range_.upper);
    if (options_.transform) options_.transform.apply(draws.moves);
    std::vector<SparseValue> entries = std::move(draws.steps);
    for (std::size_t row = 0; row < count; ++row) {
      if (draws.moves[row] != 0) entries.push_back({row, 0, draws.moves[row]});
    }
    std::vector<double> values;
    draws.visit_open_draws(
        uses_random_, [&](std::span<const std::size_t> rows, std::span<const double> noise) {
          values.resize(rows.size() + noise.size());
          work += measure_displacements(solver_, options_.measure, first + rows[0], noise, values,
                                        options_.transform);
          for (std::size_t i = 0; i < values.size(); ++i) {
            if (values[i] != 0)
              entries.push_back({rows[i % rows.size()], i / rows.size(), values[i]});
          }
        });
    for (SparseValue& entry : entries) entry.value *= draws.weights[entry.row];
    return entries;
  }

  std::unique_ptr<const NoiseProposal> proposal_;
  const RoundSolver& solver_;
  const StabilityOptions& options_;
  bool uses_random_;
  Interval move_range_;
  std::vector<Interval> quantity_ranges_;
  double cost_ = 0;
  PilotSums pilot_;
};

// Has the runner summarize every value, which is faster unless most of them are zero.
class DenseSampler final : public Sampler {
 public:
  explicit DenseSampler(const Sampler& source) : source_(source) {}

  std::vector<Interval> ranges() const override { return source_.ranges(); }
  std::vector<Interval> offsets() const override { return source_.offsets(); }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override {
    source_.draw(first, count, values);
  }
  double cost() const override { return source_.cost(); }

 private:
  const Sampler& source_;
};

class ProposalPlan final : public EstimatorPlan {
 public:
  ProposalPlan(RoundContext& context, std::unique_ptr<const NoiseProposal> proposal,
               bool has_sparse_steps)
      : context_(context),
        sampler_(context, std::move(proposal)),
        has_sparse_steps_(has_sparse_steps) {}

  double predict_work() override { return sampler_.predict_work(); }
  void extend_pilot(double max_work) override { sampler_.extend_pilot(max_work); }

  std::optional<Stability> run(const std::string& method,
                               std::span<const Estimate> enclosure) override {
    const DenseSampler dense(sampler_);
    const Sampler& sampler = has_sparse_steps_ ? static_cast<const Sampler&>(sampler_) : dense;
    return clamp_stability(
        sample_stability(sampler, method, enclosure, context_.options, context_.execution),
        context_.get_quantity_ranges());
  }

 private:
  RoundContext& context_;
  ProposalSampler sampler_;
  bool has_sparse_steps_;
};

}  // namespace

std::unique_ptr<EstimatorPlan> make_proposal_plan(RoundContext& context,
                                                  std::unique_ptr<const NoiseProposal> proposal,
                                                  bool has_sparse_steps) {
  return std::make_unique<ProposalPlan>(context, std::move(proposal), has_sparse_steps);
}

}  // namespace ftpl
