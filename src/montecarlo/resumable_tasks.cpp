#include "montecarlo/resumable_tasks.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/serialization.h"
#include "montecarlo/checkpoint.h"
#include "runtime/cancellation.h"
#include "runtime/communicator.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// A result does not depend on which rank computes it, so scheduling may depend on time and thread
// count.
constexpr double kLocalWorkPerThread = 5e8;
constexpr std::chrono::milliseconds kSynchronizationPeriod(700);
// Adjacent tasks share their oracles, so ranks are assigned contiguous chunks.
constexpr std::size_t kChunksPerRank = 16;

class TaskScheduler {
 public:
  TaskScheduler(const ResumableTasks& tasks, const ExecutionContext& execution)
      : tasks_(tasks), execution_(execution), checkpoint_(execution.checkpoint) {
    if (checkpoint_ != nullptr)
      key_prefix_ = checkpoint_->make_next_key(execution.checkpoint_key_prefix, tasks.count);
    for (std::size_t i = 0; i < tasks.count; ++i) {
      const std::string* saved =
          checkpoint_ != nullptr && tasks.restore ? checkpoint_->find(get_key(i)) : nullptr;
      if (saved == nullptr) {
        pending_.push_back(i);
        continue;
      }
      tasks.restore(i, *saved);
      ++checkpoint_->reused_entries;
    }
  }

  bool finish() {
    if (execution_.ranks != nullptr && tasks_.save && pending_.size() > 1) {
      if (!run_distributed(*execution_.ranks)) return false;
      if (tasks_.rewind) tasks_.rewind();
    }
    std::size_t done = 0;
    Phase phase = start_tasks_phase(pending_.size());
    return std::ranges::all_of(pending_, [&](std::size_t i) {
      const ExecutionContext part = make_subcontext(execution_, done++, pending_.size());
      const bool finished = compute(i, part);
      phase.advance();
      if (finished && part.progress) part.progress(1);
      return finished;
    });
  }

 private:
  // A rank's results since the last synchronization.
  struct RankReport {
    std::map<std::size_t, std::string> tasks;
    std::vector<std::size_t> finished;
    Checkpoint::Records records;
    bool has_more = false;
  };

  std::string get_key_prefix(std::size_t i) const { return fmt::format("{}/{}/", key_prefix_, i); }
  std::string get_key(std::size_t i) const {
    return std::string(Checkpoint::kFinished) + get_key_prefix(i);
  }

  bool compute(std::size_t i, ExecutionContext execution) const {
    execution.checkpoint_key_prefix = get_key_prefix(i);
    bool cancelled = false;
    try {
      tasks_.compute(i, execution);
    } catch (const Cancelled&) {
      cancelled = true;
    }
    if (is_interrupted(execution) || cancelled) return false;
    if (checkpoint_ != nullptr) {
      checkpoint_->reset_key_chains(execution.checkpoint_key_prefix);
      if (tasks_.save) checkpoint_->put(get_key(i), tasks_.save(i));
      checkpoint_->save_if_due();
    }
    return true;
  }

  // Leaves pending the tasks that exceed the work limit of a single rank.
  bool run_distributed(Communicator& ranks) {
    const std::size_t chunk_size = pending_.size() / (ranks.count() * kChunksPerRank) + 1;
    std::vector<std::size_t> assigned;  // a stack: the next task is last
    for (std::size_t n = pending_.size(); n-- > 0;) {
      if (n / chunk_size % ranks.count() == ranks.index()) assigned.push_back(pending_[n]);
    }
    if (checkpoint_ != nullptr) checkpoint_->take_pending_records();
    std::set<std::size_t> remaining(pending_.begin(), pending_.end());
    Phase phase = start_tasks_phase(pending_.size());
    for (bool has_more = true; has_more;) {
      const RankReport own = run_local_tasks(assigned);
      has_more = false;
      for (const std::string& bytes :
           ranks.exchange("entries", pack(own.tasks, own.finished, own.records, own.has_more))) {
        RankReport report;
        unpack(bytes, report.tasks, report.finished, report.records, report.has_more);
        for (const auto& [i, entry] : report.tasks) tasks_.restore(i, entry);
        for (const std::size_t i : report.finished) remaining.erase(i);
        for (auto& [key, value] : report.records) checkpoint_->put(key, std::move(value));
        has_more = has_more || report.has_more;
      }
      if (checkpoint_ != nullptr) checkpoint_->take_pending_records();
      if (is_interrupted(execution_)) return false;
      phase.set_progress(pending_.size() - remaining.size(), pending_.size());
      if (execution_.progress) {
        execution_.progress(1 - static_cast<double>(remaining.size()) /
                                    static_cast<double>(pending_.size()));
      }
    }
    pending_.assign(remaining.begin(), remaining.end());
    return true;
  }

  RankReport run_local_tasks(std::vector<std::size_t>& assigned) const {
    ExecutionContext local_execution = execution_;
    local_execution.progress = nullptr;
    local_execution.ranks = nullptr;
    // A task that exceeds the work limit ends as if interrupted, and its result is discarded.
    bool exceeds_limit = false;
    local_execution.observe_work = [&](double completed, double remaining) {
      const double limit = kLocalWorkPerThread * get_thread_count();
      exceeds_limit = exceeds_limit || (completed > limit / 32 && remaining > limit);
    };
    local_execution.interrupted = [&] {
      return exceeds_limit || (execution_.interrupted_locally && execution_.interrupted_locally());
    };
    RankReport report;
    const auto deadline = std::chrono::steady_clock::now() + kSynchronizationPeriod;
    while (!assigned.empty()) {
      const std::size_t i = assigned.back();
      assigned.pop_back();
      if (compute(i, local_execution)) report.finished.push_back(i);
      if (!std::exchange(exceeds_limit, false)) {
        report.tasks[i] = tasks_.save(i);
      } else if (checkpoint_ != nullptr) {
        checkpoint_->reset_key_chains(get_key_prefix(i));
      }
      if (is_interrupted(local_execution) || std::chrono::steady_clock::now() > deadline) break;
    }
    report.has_more = !assigned.empty();
    if (checkpoint_ != nullptr) report.records = checkpoint_->take_pending_records();
    return report;
  }

  const ResumableTasks& tasks_;
  const ExecutionContext& execution_;
  Checkpoint* checkpoint_;
  std::string key_prefix_;
  std::vector<std::size_t> pending_;
};

}  // namespace

std::size_t get_worker_count(const ExecutionContext& execution) {
  return execution.ranks != nullptr ? execution.ranks->threads() : get_thread_count();
}

std::vector<std::string> distributed_map(const ExecutionContext& execution,
                                         std::string_view subject, std::size_t count,
                                         const std::function<std::string(std::size_t)>& task) {
  Communicator* ranks = count > 1 ? execution.ranks : nullptr;
  const std::size_t first = ranks != nullptr ? ranks->get_first_task(ranks->index(), count) : 0;
  const std::size_t end =
      ranks != nullptr ? ranks->get_first_task(ranks->index() + 1, count) : count;
  std::vector<std::string> local_results(end - first);
  parallel_for(local_results.size(), [&](std::size_t i) { local_results[i] = task(first + i); });
  if (ranks == nullptr) return local_results;

  std::vector<std::string> all;
  for (const std::string& bytes : ranks->exchange(pack(subject, count), pack(local_results))) {
    unpack(bytes, local_results);
    std::ranges::move(local_results, std::back_inserter(all));
  }
  return all;
}

Phase start_tasks_phase(std::size_t count) {
  return count > 1 ? Phase("all entries", count) : Phase("working");
}

bool run_resumable_tasks(const ResumableTasks& tasks, const ExecutionContext& execution) {
  return TaskScheduler(tasks, execution).finish();
}

}  // namespace ftpl
