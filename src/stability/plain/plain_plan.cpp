// `plain`: simple Monte Carlo.
#include "stability/estimator.h"
#include "stability/input_rounding.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

// The sampler is the context's, because other estimators derive their costs from it.
class PlainPlan final : public EstimatorPlan {
 public:
  explicit PlainPlan(RoundContext& context) : context_(context) {}

  double predict_work() override { return context_.get_plain_sampler().predict_work(); }
  void extend_pilot(double max_work) override {
    context_.get_plain_sampler().extend_pilot(max_work);
  }

  std::optional<Stability> run(const std::string& method,
                               std::span<const Estimate> enclosure) override {
    StabilityOptions options = context_.options;
    if (context_.oracle.as_structured() != nullptr) {
      options.undecided = [&](const Stability& stability) {
        return (context_.options.undecided && context_.options.undecided(stability)) ||
               needs_draws_for_rounding(stability);
      };
    }
    return sample_stability(context_.get_plain_sampler(), method, enclosure, options,
                            context_.execution);
  }

 private:
  // Whether the allowance for rounded input undoes convergence, and more draws can restore it. The
  // allowance grows with the dimension and the rounds, and can be a visible part of the target.
  bool needs_draws_for_rounding(const Stability& stability) const {
    Stability widened = stability;
    allow_for_input_rounding(context_.problem, context_.oracle, context_.rates, context_.options,
                             widened);
    return widened.rests_on_rounding &&
           widened.total.half_width() - stability.total.half_width() <
               context_.options.target.half_width(stability.total.estimate) / 2;
  }

  RoundContext& context_;
};

}  // namespace

PlanResult make_plain_plan(RoundContext& context) { return std::make_unique<PlainPlan>(context); }

}  // namespace ftpl
