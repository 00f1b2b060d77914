// The return value of a command. Its JSON (docs/results.md) is its only state: tables and the exit
// status are derived from it, so a saved result is equivalent to a computed one.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ftpl {

using Json = nlohmann::ordered_json;

enum ExitStatus { kDone = 0, kClaimFailed = 1, kBadInput = 2, kFailure = 3 };

class Result {
 public:
  static constexpr int kFormat = 1;

  // JSON has no infinity or NaN, so these become the strings "inf", "-inf" and "nan".
  explicit Result(Json json);
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  const Json& json() const { return *json_; }
  // Timings, thread count and command line: the only section that may differ between identical
  // runs.
  Json& run();

  std::string json_text() const;
  std::string table_text() const;
  ExitStatus exit_status() const;
  // Whether --out, --witness or --indices could not be written.
  bool has_write_failure() const;

 private:
  std::unique_ptr<Json> json_;
};

std::string version();

// Reads a JSON number or one of the strings "inf", "-inf" and "nan". Returns NaN for null.
double number(const Json& value);

}  // namespace ftpl
