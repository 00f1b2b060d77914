#include "stability/distribution/leader_cells.h"

#include <algorithm>

#include "base/limits.h"
#include "model/domain/exact_coordinates.h"
#include "model/noise/joint_noise.h"
#include "stability/exact/exact_stability.h"

namespace ftpl {
namespace {

// The mass of a cell that is empty up to rounding may belong to its neighbours. Returns whether
// such masses can account for all gains.
bool are_gains_within_rounding(const CellTable& table) {
  ExtendedFloat empty_cell_mass = 0;
  ExtendedFloat total_gain = 0;
  for (const PointCells& point : table.cells) {
    total_gain += std::abs(point.gain.value);
    for (const LeaderCell& cell : point.rounds) {
      if (cell.is_empty) empty_cell_mass += std::abs(cell.mass.value);
    }
  }
  return total_gain <= 4 * empty_cell_mass;
}

}  // namespace

PointCells& CellTable::find_cells(PointIndex point) {
  return cells[static_cast<std::size_t>(std::ranges::lower_bound(points, point) - points.begin())];
}

void CellTable::subtract_masses() {
  for (PointCells& point : cells) point.gain = point.rounds[1].mass - point.rounds[0].mass;
}

bool CellTable::has_accurate_gains() const {
  Ball sum;
  for (const PointCells& point : cells)
    sum = sum + Ball{std::abs(point.gain.value), point.gain.error};
  return sum.error <= 1e-8 * sum.value;
}

ExactDistribution compute_cell_distribution(const DistributionInputs& inputs) {
  const RoundOracles& oracles = inputs.oracle.get_enumerated();
  const Domain& domain = *oracles.round.domain;
  CellTable table{.errors = inputs.input_errors, .coordinate_error = get_coordinate_error(domain)};
  std::vector<PointIndex>& points = table.points;
  for (const auto& oracle : {oracles.before, oracles.after})
    points.insert(points.end(), oracle->candidates().begin(), oracle->candidates().end());
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  require_memory(static_cast<double>(points.size() * (sizeof(PointCells) + sizeof(PointMass))),
                 "the exact distribution of so many leaders");
  table.cells.resize(points.size());
  (domain.dimension() == 1 ? add_line_cells : add_plane_cells)(inputs, table);

  const JointNoise noise(inputs.problem);
  const ContinuousDistribution& base = *noise.get_base().continuous();
  const double model_error =
      static_cast<double>(domain.dimension()) * base.get_approximation_error();
  const double loss_error =
      inputs.rates.after * table.errors.loss + table.errors.get_score_change(inputs.rates);
  const bool is_unchanged = inputs.rates.fixed() && has_constant_candidate_loss(oracles);
  const bool has_unresolved_gains = are_gains_within_rounding(table);
  ExactDistribution distribution{.get_point =
                                     [&domain](std::size_t id) {
                                       return get_point_coordinates(domain,
                                                                    static_cast<PointIndex>(id));
                                     },
                                 .loss_offset = {0, table.errors.loss}};
  for (std::size_t i = 0; i < points.size(); ++i) {
    const PointCells& cells = table.cells[i];
    PointMass mass{.id = points[i],
                   .loss = oracles.round.loss[points[i]],
                   .gain = is_unchanged ? Ball{} : cells.gain};
    if (has_unresolved_gains) mass.gain.error += std::abs(mass.gain.value);
    for (std::size_t r = 0; r < 2; ++r) {
      const LeaderCell& cell = cells.rounds[r];
      mass.probabilities[r] = cell.mass;
      mass.is_zero[r] = cell.is_empty;
      if (cell.is_empty) {
        mass.probabilities[r].error += std::abs(cell.mass.value);
        mass.gain.error += is_unchanged ? 0 : std::abs(cell.mass.value);
        continue;
      }
      const double relative_error = cell.sensitivity * cell.score_error;
      mass.probabilities[r].error += relative_error * std::abs(cell.mass.value) + model_error;
      mass.log_probabilities[r] = {cell.log_mass.value, cell.log_mass.error + 2 * relative_error};
      // A support that is given by a formula may have gaps.
      mass.is_positive[r] = base.get_family() != NoiseFamily::kOther;
      const ExtendedFloat contested = std::abs(std::min(cell.mass.value, 1 - cell.mass.value));
      mass.gain.error += relative_error * std::abs(mass.gain.value) +
                         cell.sensitivity * loss_error * contested +
                         (is_unchanged ? 0 : model_error);
    }
    distribution.masses.push_back(mass);
  }
  return distribution;
}

}  // namespace ftpl
