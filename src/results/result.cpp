#include "results/result.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "results/tables/qualifications.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

void stringify_non_finite(Json& json) {
  if (json.is_structured()) {
    for (Json& item : json) stringify_non_finite(item);
  } else if (json.is_number_float() && !std::isfinite(json.get<double>())) {
    const double value = json.get<double>();
    json = std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
  }
}

bool has_verdict(const Json& json, const char* verdict) {
  if (!json.is_structured()) return false;
  if (const auto field = json.find("verdict"); field != json.end()) return *field == verdict;
  return std::ranges::any_of(json, [&](const Json& item) { return has_verdict(item, verdict); });
}

std::string dump_single_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Result::Result(Json json) : json_(std::make_unique<Json>(std::move(json))) {
  stringify_non_finite(*json_);
}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

Json& Result::run() { return (*json_)["run"]; }

// Writes one line per entry, for grep and diff.
std::string Result::json_text() const {
  std::string text = "{";
  for (const auto& [key, value] : json_->items()) {
    text += (text.size() == 1 ? "\n  " : ",\n  ") + dump_single_line(key) + ": ";
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += dump_single_line(value);
      continue;
    }
    for (const Json& entry : value) {
      text += (&entry == &value.front() ? "[\n    " : ",\n    ") + dump_single_line(entry);
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

std::string Result::table_text() const { return format_tables(make_result_tables(*json_)); }

bool Result::has_write_failure() const {
  // In a result loaded by `ftpl report`, run.write_failure belongs to the original run.
  return json_->contains("/run/out/failure"_json_pointer) ||
         (json_->contains("/run/write_failure"_json_pointer) &&
          !json_->value("/run/out/redrawn"_json_pointer, false));
}

ExitStatus Result::exit_status() const {
  if (has_write_failure()) return kFailure;
  // `ftpl report` evaluates no claims, so the saved verdicts do not affect its status.
  if (json_->value("/run/out/redrawn"_json_pointer, false)) return kDone;
  if (has_verdict(*json_, "violated")) return kClaimFailed;
  if (json_->value("interrupted", false)) return kFailure;
  return find_strict_failure(*json_) ? kClaimFailed : kDone;
}

std::string version() { return FTPL_VERSION; }

std::string serialize_json(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json deserialize_json(const std::string& bytes) { return Json::from_cbor(bytes); }

double number(const Json& value) {
  if (value.is_null()) return std::nan("");
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

}  // namespace ftpl
