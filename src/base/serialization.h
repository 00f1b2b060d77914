// Binary serialization for MPI messages and checkpoints, and digests of serialized values. A scalar
// or struct is stored as its object representation; a string, vector or map as a uint64 size
// followed by its elements.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ftpl {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

// A struct must have no padding, or equal values would give unequal digests.
template <typename Value>
concept TriviallySerializable = std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value> &&
                                !std::is_convertible_v<Value, std::string_view>;

class Packer {
 public:
  template <TriviallySerializable Value>
  void add(const Value& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void add(std::string_view text) {
    add(std::uint64_t{text.size()});
    bytes_ += text;
  }
  template <typename Value>
  void add(const std::vector<Value>& values) {
    add(std::uint64_t{values.size()});
    for (const Value& value : values) add(value);
  }
  template <typename Key, typename Value>
  void add(const std::map<Key, Value>& values) {
    add(std::uint64_t{values.size()});
    for (const auto& [key, value] : values) add(key), add(value);
  }

  std::string bytes() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws std::out_of_range if the input is truncated.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : remaining_(bytes) {}

  template <TriviallySerializable Value>
  void read(Value& value) {
    std::memcpy(&value, consume_bytes(sizeof value).data(), sizeof value);
  }
  void read(std::string& text) { text = consume_bytes(read_size()); }
  template <typename Value>
  void read(std::vector<Value>& values) {
    values.clear();
    for (std::uint64_t remaining_count = read_size(); remaining_count > 0; --remaining_count)
      read(values.emplace_back());
  }
  template <typename Key, typename Value>
  void read(std::map<Key, Value>& values) {
    values.clear();
    for (std::uint64_t remaining_count = read_size(); remaining_count > 0; --remaining_count) {
      Key key{};
      read(key);
      read(values[key]);
    }
  }

 private:
  std::uint64_t read_size();
  std::string_view consume_bytes(std::size_t size);

  std::string_view remaining_;
};

template <typename... Values>
std::string pack(const Values&... values) {
  Packer packer;
  (packer.add(values), ...);
  return std::move(packer).bytes();
}

template <typename... Values>
void unpack(std::string_view bytes, Values&... values) {
  Unpacker unpacker(bytes);
  (unpacker.read(values), ...);
}

// 64-bit XXH3, whose values are stable across xxHash releases.
std::uint64_t compute_digest(std::string_view bytes);

template <typename... Values>
std::uint64_t digest_values(const Values&... values) {
  return compute_digest(pack(values...));
}

}  // namespace ftpl
