#include "runtime/communicator.h"

#include <algorithm>
#include <new>

#include "base/error.h"
#include "base/serialization.h"
#include "runtime/cancellation.h"

namespace ftpl {

void Communicator::run_collective(const std::function<void()>& job) {
  Status status = Status::kSucceeded;
  std::string message;
  try {
    job();
  } catch (const std::exception& error) {
    if (has_failed_) throw;
    status =
        dynamic_cast<const InputError*>(&error) != nullptr ? Status::kBadInput : Status::kFailed;
    message =
        dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
  }
  all_gather_status(status, "", message);
}

std::vector<std::string> Communicator::exchange(std::string_view tag, std::string_view payload) {
  if (interruption_agreed_) throw Cancelled();
  return all_gather_status(Status::kRunning, tag, payload);
}

std::vector<std::string> Communicator::all_gather_status(Status status, std::string_view tag,
                                                         std::string_view payload) {
  const std::uint64_t input_digest =
      digest_values(std::vector(input_digests_.begin(), input_digests_.end()));
  std::vector<std::string> payloads =
      transport_.all_gather(pack(status, compute_digest(tag), input_digest, interrupted_, payload));

  struct Header {
    Status status = Status::kRunning;
    std::uint64_t tag = 0;
    std::uint64_t input_digest = 0;
    bool interrupted = false;
  };
  std::vector<Header> headers(count());
  has_failed_ = true;
  for (std::size_t rank = 0; rank < count(); ++rank) {
    Header& header = headers[rank];
    const std::string message = std::move(payloads[rank]);
    unpack(message, header.status, header.tag, header.input_digest, header.interrupted,
           payloads[rank]);
    if (header.interrupted) interrupted_ = interruption_agreed_ = true;
    if (header.status < Status::kBadInput) continue;
    const std::string text = (rank == 0 ? "" : fmt::format("rank {}: ", rank)) + payloads[rank];
    if (header.status == Status::kBadInput) throw InputError(text);
    throw std::runtime_error(text);
  }
  for (std::size_t rank = 1; rank < count(); ++rank) {
    const Header& first = headers.front();
    if (headers[rank].status != first.status || headers[rank].tag != first.tag ||
        (first.status == Status::kRunning && headers[rank].input_digest != first.input_digest)) {
      if (interruption_agreed_ && std::ranges::all_of(headers, [](const Header& header) {
            return header.status == Status::kRunning;
          })) {
        has_failed_ = false;
        throw Cancelled();
      }
      throw_input_error(
          "ranks 0 and {} are not doing the same work; expected the same ftpl, command and files "
          "on every rank (to run separate commands, set FTPL_ALONE=1)",
          rank);
    }
  }
  has_failed_ = false;
  return payloads;
}

bool Communicator::share_interruption(bool requested) {
  interrupted_ = transport_.share_interruption(interrupted_ || requested);
  return interrupted_;
}

bool Communicator::agree_on_interruption() {
  try {
    exchange("interruption", "");
  } catch (const Cancelled&) {
    return true;
  }
  return interruption_agreed_;
}

void Communicator::share_thread_count(std::size_t threads) {
  thread_offsets_ = {0};
  for (const std::string& rank_payload : exchange("threads", pack(threads))) {
    unpack(rank_payload, threads);
    thread_offsets_.push_back(thread_offsets_.back() + threads);
  }
}

std::size_t Communicator::get_first_task(std::size_t rank, std::size_t task_count) const {
  return task_count * thread_offsets_.at(rank) / threads();
}

}  // namespace ftpl
