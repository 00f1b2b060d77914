#include "search/witness_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/crc.hpp>
#include <utility>

#include "base/atomic_write.h"
#include "base/shell_quoting.h"
#include "io/files.h"
#include "search/toml_text.h"

namespace ftpl {
namespace {

std::string format_checksum_line(std::string_view body) {
  boost::crc_32_type sum;
  sum.process_bytes(body.data(), body.size());
  return fmt::format(
      "# Written by ftpl hunt ({:08x}), which replaces this file only while it is unchanged.\n",
      sum.checksum());
}

// The arguments of the McShane extension min_i (values[i] + slope ||w - w_i||). If `slope` is the
// Lipschitz constant of `values`, it extends them to any domain with the same constant.
std::string format_lipschitz_extension(const Matrix& points, const std::vector<double>& values,
                                       double slope, Norm norm) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < points.rows; ++i) {
    std::vector<std::string> terms;
    for (std::size_t k = 0; k < points.columns; ++k) {
      const double x = points.row(i)[k];
      const std::string gap = fmt::format("w{} {} {}", k + 1, x < 0 ? '+' : '-', std::abs(x));
      terms.push_back(norm == Norm::kL1 ? "abs(" + gap + ")" : "(" + gap + ")^2");
    }
    parts.push_back(fmt::format("{} + {} * {}({})", format_toml_number(values[i]), slope,
                                norm == Norm::kL1 ? "" : "sqrt", fmt::join(terms, " + ")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string format_loss_keys(const SearchSpecification& specification, const Candidate& candidate) {
  if (omits_domain_points(specification, candidate)) {
    const Norm norm = specification.uses_variable("G2") ? Norm::kL2 : Norm::kL1;
    const std::string formula = fmt::format(
        "t < {0} ? min({1}) : t > {0} ? 0 : min({2}, {3})", candidate.round,
        format_lipschitz_extension(candidate.points, candidate.earlier_loss,
                                   compute_penalty_slope(specification, candidate), Norm::kL1),
        format_toml_number(std::ranges::max(candidate.loss)),
        format_lipschitz_extension(
            candidate.points, candidate.loss,
            compute_lipschitz_constant(candidate.points, candidate.loss, norm), norm));
    return fmt::format("rounds = {}\nformula = {}\n", candidate.get_horizon(),
                       format_toml_string(formula));
  }
  // Table columns are in domain order, which may differ from the order of candidate.points.
  std::vector<std::size_t> columns(candidate.loss.size());
  const Domain* domain = specification.linear ? nullptr : specification.domain();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i] = domain == nullptr ? i : 0;
    if (domain == nullptr) continue;
    std::vector<double> point(specification.dimension);
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = domain->at(i, k);
    while (!std::ranges::equal(candidate.points.row(columns[i]), point)) ++columns[i];
  }
  Matrix rows{candidate.get_horizon(), columns.size(), {}};
  for (std::size_t t = 1; t <= candidate.round; ++t) {
    for (const std::size_t i : columns)
      rows.values.push_back((t < candidate.round ? candidate.earlier_loss : candidate.loss)[i]);
  }
  rows.values.resize(rows.rows * rows.columns);
  return fmt::format("{} = {}\n", specification.linear ? "linear" : "table",
                     format_toml_rows(rows));
}

std::string format_precision_key(Precision precision) {
  if (precision == Precision::kDouble) return "";
  constexpr std::array kNames = {"double", "float32", "float16", "bfloat16"};
  return fmt::format("precision = \"{}\"\n", kNames.at(std::to_underlying(precision)));
}

std::string format_oracle_section(const OracleSettings& oracle) {
  if (oracle.exact() && oracle.ties == OracleSettings().ties) return "";
  return fmt::format("\n[oracle]\nties = {}\nalpha = {}\nbeta = {}\n{}",
                     format_toml_string(oracle.ties), oracle.alpha, oracle.beta,
                     format_precision_key(oracle.precision));
}

}  // namespace

std::string get_witness_claim_name(const Claim& claim) {
  return claim.name == claim.statement ? "hunted" : claim.name;
}

std::string format_witness_toml(const SearchSpecification& specification,
                                const Candidate& candidate) {
  const FixedInputs& fixed_inputs = specification.fixed_inputs;
  const Noise& noise = fixed_inputs.problem.noise;
  std::string text = fmt::format(
      "title = {}\n\n[domain]\n{}\n[losses]\n{}\n[noise]\n{}eta = {}\n{}{}",
      format_toml_string(fmt::format("The worst problem found for {}, in round {}",
                                     specification.claim.name, candidate.round)),
      specification.domain() != nullptr ? fixed_inputs.domain_keys
                                        : "points = " + format_toml_rows(candidate.points) + '\n',
      format_loss_keys(specification, candidate), fixed_inputs.noise_keys,
      noise.eta ? format_toml_string(noise.eta->text()) : format_toml_number(candidate.eta),
      format_precision_key(noise.precision), format_oracle_section(fixed_inputs.problem.oracle));
  if (!fixed_inputs.problem.constants.empty()) text += "\n[constants]\n";
  for (const NamedConstant& constant : fixed_inputs.problem.constants)
    text += fmt::format("{} = {}\n", format_toml_string(constant.name),
                        format_toml_string(constant.value));
  if (specification.claim.origin == Origin::kUser) {
    text += fmt::format("\n[claims]\n{} = {}\n",
                        format_toml_string(get_witness_claim_name(specification.claim)),
                        format_toml_string(specification.claim.statement));
  }
  return text;
}

void check_witness_path(const std::filesystem::path& path, const std::filesystem::path& input) {
  namespace fs = std::filesystem;
  const fs::path directory = fs::absolute(path).parent_path();
  std::error_code error;
  if (!fs::is_directory(directory, error) || access(directory.c_str(), W_OK) != 0) {
    throw_option_error("witness", "cannot write {}; expected an existing, writable directory",
                       path.string());
  }
  if (!fs::exists(fs::symlink_status(path, error))) return;
  if (fs::equivalent(path, input, error)) {
    throw_option_error("witness", "{} is the problem that the hunt reads; expected a new name",
                       path.string());
  }
  if (fs::is_regular_file(path, error)) {
    const FileReadObserver suppress_read_recording(nullptr);
    const FileBytes file = read_file(path);
    const std::size_t body = file.bytes.find('\n') + 1;
    if (file.bytes.empty() ||
        file.bytes.substr(0, body) == format_checksum_line(file.bytes.substr(body)))
      return;
  }
  throw_option_error(
      "witness",
      "{} exists and is not an unmodified witness of an earlier hunt; expected a new name",
      path.string());
}

void write_witness(const std::filesystem::path& path, const std::string& toml,
                   const std::vector<std::string>& check_options) {
  check_witness_path(path);
  std::string replay = "# Replay: ftpl check THIS_FILE";
  for (const std::string& argument : check_options) replay += ' ' + quote_shell_argument(argument);
  // A newline is whitespace in a formula, but would terminate the comment.
  std::ranges::replace_if(replay, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  const std::string body = replay + '\n' + toml;
  write_atomically(path, {format_checksum_line(body), body});
}

}  // namespace ftpl
