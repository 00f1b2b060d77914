// Counter-based random numbers (from Random123): draw i depends only on the stream's
// arguments and i.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace ftpl {

// Threefry is faster for wide rows. A stream's generator is part of its identity, like its purpose.
enum class Generator { kPhilox, kThreefry };

class RandomStream {
 public:
  // Streams that differ in any argument are independent. `variant` distinguishes streams with the
  // same purpose, such as the rounds of fresh noise.
  RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t variant = 0,
               Generator generator = Generator::kPhilox);

  // Writes uniform variates in (0, 1): rows[i * width + k] is coordinate k of draw first + i.
  void fill(std::uint64_t first, std::size_t width, std::span<double> rows) const;

 private:
  void fill_by_threefry(std::uint64_t first, std::size_t width, std::span<double> rows) const;

  Generator generator_;
  std::uint64_t seed_;
  std::uint64_t purpose_;
  std::uint64_t variant_;
};

double uniform_from_bits(std::uint64_t bits);

}  // namespace ftpl
