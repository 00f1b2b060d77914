// Exact sums for a block of points that fits the L1 cache.
//
// Sum i is the exact total of planes_[p][i] over all planes p. A value is added to the first plane
// by Knuth's TwoSum, whose rounding error is a double that is added to the next plane, and so on. A
// plane is allocated only if an error remains, so there are usually two or three.
#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace ftpl {

// SIMD loads and stores that cross a cache line take twice as long.
template <typename T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), kAlignment)); }
  void deallocate(T* memory, std::size_t /*n*/) { ::operator delete(memory, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

using AlignedDoubles = std::vector<double, CacheLineAllocator<double>>;

class SumBlock {
 public:
  static constexpr std::size_t kMaxSize = 1024;

  // Entry i belongs to point first_point + i % points, so several rounds can be interleaved.
  SumBlock(std::size_t first_point, std::size_t points, std::size_t interleaved_round_count = 1);

  std::size_t first_point() const { return first_point_; }
  std::size_t points() const { return points_; }

  // Adds values[i] to entry i and sets `values` to zero. Throws InputError on overflow.
  void accumulate_in_place(std::span<double> values);
  // Adds a finite `value` to one entry. Throws InputError on overflow.
  void accumulate(std::size_t entry, double value);
  // Moves all sums of `other`, a block of the same points, into this block.
  void accumulate_in_place(SumBlock& other);

  void round_to_nearest(std::span<double> sums) const;
  std::vector<double> terms(std::size_t entry) const;
  // True only if the sum of `entry` is a double.
  bool is_double(std::size_t entry) const;

 private:
  [[noreturn]] void throw_overflow_error(std::size_t entry) const;

  std::size_t first_point_;
  std::size_t points_;
  std::size_t size_;
  std::vector<AlignedDoubles> planes_;
};

}  // namespace ftpl
