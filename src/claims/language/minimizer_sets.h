// The points that each leader of a pointwise claim may be, at one draw.
#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "claims/language/draw_batch.h"
#include "claims/language/draw_space.h"
#include "claims/verdict.h"

namespace ftpl {

// One of the leaders that a claim refers to.
struct LeaderKey {
  NoiseSite site = NoiseSite::kSigma;
  std::size_t shifted_index = 0;  // 0 unless the site is kShifted
  bool is_next = false;

  auto operator<=>(const LeaderKey&) const = default;
};

class MinimizerSet {
 public:
  virtual ~MinimizerSet() = default;

  // False if the points are too many to list.
  virtual bool is_listed() const { return true; }
  // False if some member may not be a minimizer, because irrational scores could not be compared.
  virtual bool is_decided() const { return true; }
  // All members if is_listed(). Otherwise those that are extreme in coordinate `k` or in the loss.
  virtual std::vector<std::size_t> list_members(std::size_t k, double& work) = 0;
  // The least and the greatest double of a coordinate over all points.
  virtual Interval get_coordinate_range(std::size_t index) = 0;

  virtual double get_coordinate(std::size_t member, std::size_t index) const = 0;
  virtual double get_loss(std::size_t member) const = 0;
  virtual ExactReal get_exact_loss(std::size_t member) const = 0;
  // Sets the index and the point only.
  virtual Witness::Minimizer describe_member(std::size_t member) const = 0;
};

std::unique_ptr<MinimizerSet> make_enumerated_set(const Round& round,
                                                  std::vector<PointIndex> points,
                                                  bool is_decided = true);

// Whether every minimizer can be found. Otherwise a claim is about the solver's answers.
bool can_list_minimizers(const DrawSpace& space);

// The predicted work of finding `point_count` minimizers in rational arithmetic.
double predict_exact_search_work(std::size_t point_count, std::size_t dimension);

// Computes each set on first use, and adds the work to the batch.
class DrawMinimizers {
 public:
  // `oracles`, if not null, replaces the enumerated oracles of `space`.
  DrawMinimizers(const DrawSpace& space, DrawBatch& batch, std::size_t draw,
                 const RoundOracles* oracles = nullptr);

  // Requires a fixed eta, and that no set has been computed.
  void replace_sigma(std::vector<ExactReal> sigma) {
    sigmas_[{NoiseSite::kSigma, false}] = std::move(sigma);
  }
  const std::vector<ExactReal>& get_sigma(NoiseSite site, bool is_next);
  std::vector<ExactReal> compute_sigma(const LeaderKey& key);
  const ExactReal& get_sigma_norm();

  // The set is valid until discard_shifted_sets().
  MinimizerSet& get_set(const LeaderKey& key);
  // A cheaper set, such that a claim that holds for it holds for get_set(key). `is_increasing` says
  // that the claim is nondecreasing in its shifted coordinates.
  MinimizerSet& get_relaxed_set(const LeaderKey& key, bool is_increasing);
  void discard_shifted_sets();

 private:
  std::unique_ptr<MinimizerSet> find_solver_answer(const LeaderKey& key);
  std::unique_ptr<MinimizerSet> find_enumerated_set(const LeaderKey& key, bool is_relaxed);

  const DrawSpace& space_;
  DrawBatch& batch_;
  std::size_t draw_;
  const RoundOracles* oracles_;
  std::map<std::pair<NoiseSite, bool>, std::vector<ExactReal>> sigmas_;
  std::optional<ExactReal> sigma_norm_;
  std::map<std::pair<LeaderKey, bool>, std::unique_ptr<MinimizerSet>> sets_;  // true if relaxed
  std::array<std::unique_ptr<MinimizerSet>, 2> shifted_floors_;
};

}  // namespace ftpl
