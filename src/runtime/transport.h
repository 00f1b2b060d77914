// The message-passing interface beneath Communicator, implemented by the MPI plugin and by the
// tests.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ftpl {

class Transport {
 public:
  virtual ~Transport() = default;
  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  // Blocks until every rank has called it, and returns the payloads in rank order.
  virtual std::vector<std::string> all_gather(std::string_view payload) = 0;
  // Non-blocking, and needs no matching call. True if `requested`, or once a notification has
  // arrived that another rank passed true.
  virtual bool share_interruption(bool requested) { return requested; }
};

}  // namespace ftpl
