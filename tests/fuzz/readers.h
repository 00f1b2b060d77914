// What must be true of each reader whatever bytes it gets: it refuses them with an InputError, or
// gives something sound. libFuzzer and the seeded tests share these.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "io/table.h"
#include "model/constants/constants.h"
#include "model/load.h"
#include "model/losses/round.h"

namespace ftpl::fuzz {

inline void require_sound(const Matrix& matrix) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (matrix.values.empty() || matrix.values.size() != matrix.rows * matrix.columns ||
      !std::ranges::all_of(matrix.values, is_finite)) {
    throw std::logic_error("a reader gave an unsound table");
  }
}

// Each returns whether the bytes were accepted.
template <typename Work>
bool accepted(const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

inline bool try_table(std::string_view bytes) {
  const FileBytes file{"table", bytes, nullptr};
  const auto every_column = [](const std::vector<std::string>& names) {
    std::vector<std::size_t> all(names.size());
    std::ranges::iota(all, 0);
    return all;
  };
  accepted([&] { require_sound(parse_table(file, {.choose_columns = every_column}).matrix()); });
  accepted([&] {
    require_sound(parse_table(file, {.columns = 2, .columns_are_coordinates = true}).matrix());
  });
  accepted(
      [&] { require_sound(parse_table(file, {}, {.header_rows = 1, .skip_rows = 1}).matrix()); });
  accepted([&] {
    require_sound(
        parse_table(file, {}, {.header_rows = 0, .row_count = 2, .columns = {1UZ}}).matrix());
  });
  return accepted([&] { require_sound(parse_table(file).matrix()); });
}

// The text must name no file outside `directory`, so one with a slash in it is skipped.
inline bool try_problem(std::string_view text, const std::filesystem::path& directory) {
  if (text.find_first_of("/\\") != std::string_view::npos) return false;
  return accepted([&] {
    const Problem problem = parse_problem(text, directory);
    if (problem.domain->size() > 500) return;
    const Round round = RoundCursor(problem.domain, problem.losses)
                            .advance_to(std::min<std::size_t>(problem.losses->rounds(), 3));
    require_sound({1, round.loss.size(), round.loss});
    for (const Norm norm : {Norm::kL1, Norm::kL2, Norm::kLinf}) {
      for (const Interval constant : {diameter(*problem.domain, norm),
                                      lipschitz(*problem.domain, round.loss, norm).constant}) {
        if (!(0 <= constant.lower && constant.lower <= constant.upper)) {
          throw std::logic_error("a constant is unsound");
        }
      }
    }
  });
}

}  // namespace ftpl::fuzz
