#include "combinatorial/structured_domain.h"

namespace ftpl {

std::shared_ptr<const LevelAxis> make_level_axis(const Rational& lower, const Rational& step,
                                                 Level level_count) {
  std::vector<double> values(level_count);
  for (Level level = 0; level < level_count; ++level) {
    values[level] = round_to_nearest(lower + step * level);
  }
  return std::make_shared<LevelAxis>(lower, step, std::move(values));
}

std::vector<double> StructuredDomain::get_point(std::span<const Level> levels) const {
  std::vector<double> point(dimension());
  for (std::size_t k = 0; k < point.size(); ++k) point[k] = axes_[k]->values[levels[k]];
  return point;
}

}  // namespace ftpl
