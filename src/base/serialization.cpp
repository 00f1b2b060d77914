#include "base/serialization.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdexcept>

namespace ftpl {

std::uint64_t Unpacker::read_size() {
  std::uint64_t value = 0;
  read(value);
  return value;
}

std::string_view Unpacker::consume_bytes(std::size_t size) {
  if (size > remaining_.size()) {
    throw std::out_of_range(
        fmt::format("truncated record: expected {} bytes, {} remain", size, remaining_.size()));
  }
  const std::string_view consumed = remaining_.substr(0, size);
  remaining_.remove_prefix(size);
  return consumed;
}

std::uint64_t compute_digest(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace ftpl
