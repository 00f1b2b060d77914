// Formats points, noise vectors and witnesses, and abbreviates long ones.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/tables/sections.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxFractionLength = 16;
constexpr std::size_t kMaxVectorLength = 16;

// Formats a fraction longer than kMaxFractionLength as a decimal prefixed with ~. The JSON keeps
// the exact value.
std::string format_exact_number(const Json& value) {
  if (!value.is_string()) return fmt::format("{}", value.get<double>());
  const auto& fraction = value.get_ref<const std::string&>();
  const std::size_t slash = fraction.find('/');
  if (fraction.size() <= kMaxFractionLength || slash == std::string::npos) return fraction;
  return fmt::format("~{:.9g}", std::stold(fraction) / std::stold(fraction.substr(slash + 1)));
}

}  // namespace

std::string format_json_vector(const Json& numbers) {
  std::vector<std::string> parts;
  if (numbers.size() <= kMaxVectorLength) {
    for (const Json& value : numbers) parts.push_back(format_exact_number(value));
    return fmt::format("({})", fmt::join(parts, ", "));
  }
  const auto zero_count = static_cast<std::size_t>(std::count(numbers.begin(), numbers.end(), 0));
  const bool is_sparse = 2 * zero_count >= numbers.size();
  const std::size_t item_count = numbers.size() - (is_sparse ? zero_count : 0);
  for (std::size_t k = 0; k < numbers.size() && parts.size() < kMaxVectorLength / 2; ++k) {
    if (is_sparse && numbers[k] == 0) continue;
    parts.push_back((is_sparse ? fmt::format("[{}] = ", k + 1) : "") +
                    format_exact_number(numbers[k]));
  }
  if (parts.size() < item_count) parts.push_back(fmt::format("{} more", item_count - parts.size()));
  if (is_sparse) parts.push_back(fmt::format("{} zeros", zero_count));
  return fmt::format("({})", fmt::join(parts, ", "));
}

std::string format_witness(const Json& witness) {
  // Of long vectors, only the shifted coordinate is shown.
  const Json& sigma = witness.at("sigma");
  const Json& second_sigma = witness.at("second_sigma");
  std::vector<std::size_t> shifted;
  for (std::size_t k = 0; k < std::min(sigma.size(), second_sigma.size()); ++k) {
    if (sigma[k] != second_sigma[k]) shifted.push_back(k);
  }
  const bool is_abbreviated = sigma.size() > kMaxVectorLength && shifted.size() == 1;
  const auto format_vector = [&](const Json& vector) {
    return is_abbreviated ? format_exact_number(vector.at(shifted[0])) : format_json_vector(vector);
  };
  std::string text = is_abbreviated
                         ? fmt::format("in coordinate {} (--json has the others), ", shifted[0] + 1)
                         : "";
  text += "at sigma = " + format_vector(sigma);
  if (!second_sigma.empty()) text += " and sigma' = " + format_vector(second_sigma);
  for (const Json& minimizer : witness.at("minimizers")) {
    std::string noise = minimizer.at("at") == "sigma" ? "sigma" : "sigma'";
    if (minimizer.contains("coordinate"))
      noise = "sigma + shift e_" + format_field(minimizer, "coordinate").text;
    text += fmt::format(", w_{}({}) = {}", format_field(minimizer, "round").text, noise,
                        format_vector(minimizer.at("point")));
  }
  return fmt::format("{}, so it reads {} {} {}", text, format_exact_number(witness.at("left")),
                     format_field(witness, "relation").text,
                     format_exact_number(witness.at("right")));
}

}  // namespace ftpl
