// The constants of a structured problem, from its solver. Where an exact value is intractable, the
// interval runs from a witness pair to a proved bound.
#pragma once

#include <memory>
#include <vector>

#include "model/constants/problem_constants.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

class StructuredConstants final : public ProblemConstants {
 public:
  explicit StructuredConstants(std::shared_ptr<const StructuredProblem> problem);

  std::span<const Interval> get_box() const override { return box_; }
  ExactReal get_exact_width(std::size_t k) const override;
  Estimate estimate_max_lipschitz() const override;
  Estimate estimate_max_magnitude() const override;

  // This object must outlive the result.
  std::unique_ptr<RoundConstants> make_round_constants(
      std::shared_ptr<const CostVector> loss) const;

 private:
  class LossConstants;

  Interval compute_diameter(Norm norm) const override;
  double get_coordinate_error() const override { return coordinate_bound_.error; }
  Interval enclose_distance(const Solution& from, const Solution& to, Norm norm) const;
  template <typename GetConstant>
  Estimate find_maximum_over_rounds(const GetConstant& get_constant) const;

  std::shared_ptr<const StructuredProblem> problem_;
  std::vector<LevelRange> level_ranges_;
  std::vector<Interval> box_;
  std::vector<double> steps_;
  double min_step_ = 0;  // of the coordinates that vary; infinite if none does
  RoundingBound coordinate_bound_;
  mutable std::optional<Estimate> max_lipschitz_;
  mutable std::optional<Estimate> max_magnitude_;
};

}  // namespace ftpl
