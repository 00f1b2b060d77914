// The MPI implementation of Transport, and the only code that calls MPI. An MPI error aborts the
// job, as is MPI's default.
#include <mpi.h>

#include <climits>
#include <cstdint>
#include <stdexcept>

#include "runtime/transport.h"

namespace ftpl {
namespace {

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  ~MpiTransport() override {
    // Every message must be received before MPI_Finalize.
    std::vector<int> sent_flags(size_);
    MPI_Allgather(&has_sent_, 1, MPI_INT, sent_flags.data(), 1, MPI_INT, MPI_COMM_WORLD);
    for (int distance = 1; distance < size_; distance *= 2) {
      const int sender = (rank_ + size_ - distance) % size_;
      if (sent_flags[sender] == 0) continue;
      MPI_Recv(nullptr, 0, MPI_BYTE, sender, kInterruptionTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE);
    MPI_Finalize();
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }

  std::vector<std::string> all_gather(std::string_view payload) override {
    const std::uint64_t length = payload.size();
    std::vector<std::uint64_t> lengths(size_);
    MPI_Allgather(&length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);

    std::vector<int> counts;
    std::vector<int> displacements;
    std::uint64_t total = 0;
    for (const std::uint64_t count : lengths) {
      displacements.push_back(static_cast<int>(total));
      counts.push_back(static_cast<int>(count));
      total += count;
    }
    if (total > INT_MAX)
      throw std::length_error("the payloads of one MPI all-gather exceed 2 GiB in total");
    std::string buffer(total, '\0');
    MPI_Allgatherv(payload.data(), counts[rank_], MPI_BYTE, buffer.data(), counts.data(),
                   displacements.data(), MPI_BYTE, MPI_COMM_WORLD);

    std::vector<std::string> payloads(size_);
    for (int rank = 0; rank < size_; ++rank)
      payloads[rank] = buffer.substr(displacements[rank], counts[rank]);
    return payloads;
  }

  // Dissemination broadcast: each notified rank notifies the ranks at offsets 1, 2, 4, ...
  bool share_interruption(bool requested) override {
    int received = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, kInterruptionTag, MPI_COMM_WORLD, &received, MPI_STATUS_IGNORE);
    if (has_sent_ == 0 && (requested || received != 0)) {
      has_sent_ = 1;
      for (int distance = 1; distance < size_; distance *= 2) {
        MPI_Isend(nullptr, 0, MPI_BYTE, (rank_ + distance) % size_, kInterruptionTag,
                  MPI_COMM_WORLD, &sends_.emplace_back());
      }
    }
    return has_sent_ != 0;
  }

 private:
  static constexpr int kInterruptionTag = 1;

  int has_sent_ = 0;
  std::vector<MPI_Request> sends_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace
}  // namespace ftpl

extern "C" ftpl::Transport* ftpl_connect() { return new ftpl::MpiTransport; }
