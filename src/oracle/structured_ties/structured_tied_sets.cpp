#include "oracle/structured_ties/structured_tied_sets.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/noise/precision.h"
#include "oracle/structured/listed_solutions.h"
#include "oracle/ties/replay_window.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Solves exactly the rows that the floating-point filter has not certified.
void resolve_uncertified_rows(const StructuredOracle& oracle, const OracleSettings& settings,
                              std::span<const double> sigmas, const ExactNoise& noise,
                              CostSource source, std::span<const std::uint8_t> is_unique,
                              StructuredTiedSets& sets) {
  const StructuredDomain& domain = *oracle.get_problem().domain;
  const std::size_t d = domain.dimension();
  sets.ties.resize(is_unique.size());
  for (std::size_t row = 0; row < is_unique.size(); ++row) {
    if (is_unique[row] != 0) continue;
    Cancellation::check();
    const std::span<const double> sigma = sigmas.subspan(row * d, d);
    if (row > 0 && std::ranges::equal(sigma, sigmas.subspan((row - 1) * d, d))) {
      sets.leaders.assign(row, sets.leaders[row - 1]);
      sets.ties[row] = sets.ties[row - 1];
      continue;
    }
    StructuredMinimizers minimizers = oracle.find_minimizers(sigma, noise, source);
    sets.work += predict_exact_query_work(oracle.get_problem());
    sets.assign(row, domain, std::move(minimizers.solutions));
    if (sets.ties[row] && !minimizers.is_decided && settings.undecided_tie)
      *settings.undecided_tie = true;
  }
}

}  // namespace

void LevelRows::assign(std::size_t row, std::span<const Level> point) {
  std::ranges::copy(point, &levels[row * dimension]);
}

void StructuredTiedSets::assign(std::size_t row, const StructuredDomain& domain,
                                std::shared_ptr<const SolutionSet> minimizers) {
  const Solution least = minimizers->get_extreme(LexicographicEnd::kLeast);
  const Solution greatest = minimizers->get_extreme(LexicographicEnd::kGreatest);
  leaders.assign(row, domain.has_descending_indices() ? greatest : least);
  ties[row] = least == greatest ? nullptr : std::move(minimizers);
}

bool StructuredTiedSets::repeats_previous(std::size_t row) const {
  return row > 0 && ties[row] == ties[row - 1] &&
         std::ranges::equal(leaders[row], leaders[row - 1]);
}

std::shared_ptr<const SolutionSet> StructuredTiedSets::get_minimizers(std::size_t row) const {
  if (ties[row]) return ties[row];
  return make_listed_solutions({Solution(std::from_range, leaders[row])});
}

StructuredTiedSets find_tied_sets(const StructuredOracle& oracle, const OracleSettings& settings,
                                  std::span<const double> sigmas, const ExactNoise& noise,
                                  CostSource source) {
  const std::size_t d = oracle.get_problem().domain->dimension();
  StructuredTiedSets sets{{d, std::vector<Level>(sigmas.size())}};
  std::vector<std::uint8_t> is_unique(sigmas.size() / d);
  sets.work = oracle.find_leaders(sigmas, source, sets.leaders.levels, is_unique);
  resolve_uncertified_rows(oracle, settings, sigmas, noise, source, is_unique, sets);
  return sets;
}

double predict_exact_query_work(const StructuredProblem& problem) {
  return 1000 + 20 * problem.solver->predict_query_work() +
         20 * static_cast<double>(problem.losses->get_layout().size());
}

std::size_t get_tie_chunk_size(const StructuredProblem& problem) {
  // A multiple of any SIMD width. The work of a query bounds the size of its tied set.
  constexpr double kChunkWork = 2e7;
  constexpr double kChunkValues = 1 << 14;  // so that a chunk's arrays stay in the L2 cache
  const double row_count =
      std::min(kChunkWork / predict_exact_query_work(problem),
               kChunkValues / static_cast<double>(problem.domain->dimension()));
  const double chunk_count = std::clamp(row_count / 16, 1., 16.);
  return 16 * static_cast<std::size_t>(chunk_count);
}

StructuredTieFinder::StructuredTieFinder(const Problem& problem, const StructuredRound& round,
                                         Rates rates)
    : problem_(problem),
      round_(round),
      rates_(rates),
      source_(get_cost_source(problem)),
      noise_before_(make_exact_noise(problem, round.number, rates.before)),
      noise_after_(make_exact_noise(problem, round.number + 1, rates.after)) {}

void StructuredTieFinder::visit_chunks(
    std::span<const double> noise,
    const std::function<void(std::size_t, const StructuredRoundTies&)>& visit) const {
  const std::size_t d = problem_.get_dimension();
  const std::size_t chunk_size = get_tie_chunk_size(*round_.problem);
  for (std::size_t row = 0; row * d < noise.size(); row += chunk_size) {
    Cancellation::check();
    const std::span<const double> rest = noise.subspan(row * d);
    const std::span<const double> chunk = rest.first(std::min(rest.size(), chunk_size * d));
    StructuredRoundTies ties = find_round_ties(chunk);
    ties.earlier = [&](const StructuredOracle& oracle, std::size_t round,
                       std::span<const std::size_t> rows) {
      return find_earlier(oracle, round, gather_rows(chunk, d, rows));
    };
    visit(row, ties);
  }
}

StructuredRoundTies StructuredTieFinder::find_round_ties(std::span<const double> noise) const {
  const OracleSettings& settings = problem_.oracle;
  const std::vector<double> sigmas = scale_noise(noise, rates_.before, problem_.noise.precision);
  if (!rates_.fixed()) {
    return {find_tied_sets(*round_.before, settings, sigmas, noise_before_, source_),
            find_tied_sets(*round_.after, settings,
                           scale_noise(noise, rates_.after, problem_.noise.precision), noise_after_,
                           source_)};
  }
  const std::size_t d = problem_.get_dimension();
  const std::size_t count = noise.size() / d;
  StructuredRoundTies ties{{{d, std::vector<Level>(2 * noise.size())}}, {{d}}};
  std::vector<Level>& levels = ties.before.leaders.levels;
  std::vector<std::uint8_t> is_unique(2 * count);
  const std::array oracles = {round_.before.get(), round_.after.get()};
  ties.before.work = find_joint_leaders(oracles, sigmas, source_, levels, is_unique);
  ties.after.leaders.levels.assign_range(std::span(levels).last(noise.size()));
  levels.resize(noise.size());
  resolve_uncertified_rows(*round_.before, settings, sigmas, noise_before_, source_,
                           std::span(is_unique).first(count), ties.before);
  resolve_uncertified_rows(*round_.after, settings, sigmas, noise_after_, source_,
                           std::span(is_unique).last(count), ties.after);
  return ties;
}

StructuredTiedSets StructuredTieFinder::find_earlier(const StructuredOracle& oracle,
                                                     std::size_t round,
                                                     std::span<const double> noise) const {
  const double rate = problem_.noise.eta ? get_rates(problem_, round).before : rates_.before;
  return find_tied_sets(oracle, problem_.oracle, scale_noise(noise, rate, problem_.noise.precision),
                        make_exact_noise(problem_, round, rate), source_);
}

}  // namespace ftpl
