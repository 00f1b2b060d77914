#include "monotonicity/tie_findings.h"

namespace ftpl {

bool TieCheckResult::record(const TieObservation& point, bool has_failure) {
  if (!point.ties_at_sigma && !point.ties_at_shifted) {
    fails_without_tie |= point.is_violated;
    return point.is_violated && !has_failure;
  }
  ++tried;
  if (point.ties_at_sigma && point.ties_at_shifted) {
    ++at_both;
  } else {
    ++(point.ties_at_sigma ? at_sigma : at_shifted);
  }
  if (point.is_violated) ++violations;
  if (point.largest_tie.count > largest_tie.count) largest_tie.count = point.largest_tie.count;
  largest_tie.is_lower_bound |= point.largest_tie.is_lower_bound;
  if (least_slack && point.slack >= *least_slack) return false;
  least_slack = point.slack;
  return point.is_violated;
}

}  // namespace ftpl
