#include "runtime/cancellation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>
#include <vector>

namespace ftpl {
namespace {

thread_local Cancellation* current_cancellation = nullptr;

// In seconds, to a few milliseconds. It reads no hardware counter, unlike steady_clock.
double read_coarse_clock() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

double to_seconds(std::chrono::duration<double> duration) { return duration.count(); }

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string format_phase(const PhaseStatus& phase) {
  std::string text(phase.name);
  if (phase.fraction) text += fmt::format(" {:.0f}%", std::floor(100 * *phase.fraction));
  return phase.seconds_left
             ? fmt::format("{}, about {} left", text, format_duration(*phase.seconds_left))
             : fmt::format("{}, {} so far", text, format_duration(phase.seconds_elapsed));
}

}  // namespace

std::string format_phases(std::span<const PhaseStatus> phases) {
  constexpr double kMinShownSeconds = 0.25;
  while (!phases.empty() && phases.back().seconds_elapsed < kMinShownSeconds) {
    phases = phases.first(phases.size() - 1);
  }
  if (phases.empty()) return {};
  const auto outer = std::ranges::find_if(
      phases, [](const PhaseStatus& phase) { return phase.fraction.has_value(); });
  const bool shows_outer = outer < phases.end() - 1;
  return (shows_outer ? format_phase(*outer) + "; " : "") + format_phase(phases.back());
}

Cancellation::Cancellation(std::function<bool()> is_requested, PhaseObserver observer,
                           PollTiming timing)
    : is_requested_(std::move(is_requested)),
      observer_(std::move(observer)),
      timing_(timing),
      next_poll_time_(read_coarse_clock() + to_seconds(timing.period)) {}

Cancellation::Scope::Scope(Cancellation* cancellation)
    : outer_(std::exchange(current_cancellation, cancellation)) {}

Cancellation::Scope::~Scope() { current_cancellation = outer_; }

Cancellation* Cancellation::get_current() { return current_cancellation; }

void Cancellation::check() {
  Cancellation* const current = current_cancellation;
  if (current == nullptr) return;
  if (current->is_owner() && read_coarse_clock() >= current->next_poll_time_) current->poll();
  if (current->cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
}

void Cancellation::renew_grace_period() {
  Cancellation* const current = current_cancellation;
  if (current == nullptr || !current->request_time_) return;
  current->request_time_ = read_coarse_clock();
  current->cancelled_ = false;
}

bool Cancellation::poll() {
  const Scope suspended(nullptr);  // a callback may itself call the library
  const double now = read_coarse_clock();
  next_poll_time_ = now + to_seconds(timing_.period);
  if (observer_) {
    std::vector<PhaseStatus> phases;
    for (Phase* phase = innermost_phase_; phase != nullptr; phase = phase->outer_) {
      phases.insert(phases.begin(), phase->observe(now));
    }
    observer_(phases);
  }
  if (!request_time_ && is_requested_ && is_requested_()) request_time_ = now;
  if (request_time_ && now - *request_time_ >= to_seconds(timing_.grace_period)) cancelled_ = true;
  return request_time_.has_value();
}

Phase::Phase(std::string_view name, std::size_t total, std::size_t done)
    : name_(name), total_(total), done_(done) {
  Cancellation* const current = current_cancellation;
  if (current == nullptr || !current->observer_ || !current->is_owner()) return;
  cancellation_ = current;
  outer_ = std::exchange(current->innermost_phase_, this);
  start_ = last_change_ = {read_coarse_clock(), done};
}

Phase::~Phase() {
  if (cancellation_ != nullptr) cancellation_->innermost_phase_ = outer_;
}

PhaseStatus Phase::observe(double now) {
  PhaseStatus status{name_, now - start_.time};
  if (total_ == 0) return status;
  const std::size_t done = std::min(done_.load(std::memory_order_relaxed), total_);
  status.fraction = static_cast<double>(done) / static_cast<double>(total_);
  if (done > last_change_.done) {
    last_change_ = {now, done};
    if (!first_change_) first_change_ = last_change_;
  }
  if (!first_change_) return status;
  // The first step includes set-up that happens once, so it counts only while it is the only one.
  const Observation base = last_change_.time > first_change_->time ? *first_change_ : start_;
  const double seconds_per_unit =
      (last_change_.time - base.time) / static_cast<double>(last_change_.done - base.done);
  const double seconds_left =
      seconds_per_unit * static_cast<double>(total_ - done) - (now - last_change_.time);
  // An expired estimate is omitted.
  if (seconds_left > 0) status.seconds_left = seconds_left;
  return status;
}

}  // namespace ftpl
