#include "results/trivial_bound.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "model/constants/constants.h"
#include "model/domain/pair_geometry.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The diameter of an unstructured list of points takes a search over pairs, which prunes well only
// in few dimensions. Where it may be long, the diameter of the bounding box replaces it.
double bound_diameter_quickly(const ClaimContext& context, Norm norm) {
  constexpr double kMaxPairSearchWork = 1e8;
  constexpr std::size_t kMaxPrunedDimension = 3;
  const Domain* domain = context.problem.domain.get();
  if (domain == nullptr || !domain->axes().empty() || get_subset_family(*domain))
    return context.constants.diameter(norm).upper;
  const auto size = static_cast<double>(domain->size());
  if (domain->dimension() <= kMaxPrunedDimension ||
      size * size * static_cast<double>(domain->dimension()) <= kMaxPairSearchWork)
    return context.constants.diameter(norm).upper;
  std::vector<Interval> widths(domain->dimension());
  for (std::size_t k = 0; k < widths.size(); ++k) widths[k] = context.constants.width(k);
  return enclose_norm(widths, norm).upper;
}

double bound_measure(const ClaimContext& context) {
  switch (context.measure) {
    case Measure::kL1:
      return bound_diameter_quickly(context, Norm::kL1);
    case Measure::kL2:
      return bound_diameter_quickly(context, Norm::kL2);
    case Measure::kLinf:
      return context.constants.diameter(Norm::kLinf).upper;
    case Measure::kLoss:
      return context.round_constants.get_loss_range().width();
    case Measure::kSwitch:
      break;
  }
  return 1;
}

}  // namespace

void add_trivial_bound(Json& entry, const ClaimContext& context) try {
  entry["trivial_bound"] = {{"total", bound_measure(context)},
                            {"coordinate", context.constants.diameter(Norm::kLinf).upper}};
} catch (const Cancelled&) {
  return;  // the caller must still record the partial estimate and its verdicts
}

}  // namespace ftpl
