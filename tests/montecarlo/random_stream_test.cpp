#include "montecarlo/random_stream.h"

#include <Random123/threefry.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "montecarlo/runner.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

TEST_CASE("nearby and large seeds, purposes and variants share no draws") {
  const std::vector<RandomStream> streams = {
      {1, "noise"}, {2, "noise"}, {(1ULL << 32U) + 1, "noise"}, {1, "pilot"}, {1, "noise", 1}};
  std::set<double> distinct_values;
  std::vector<double> values(999);
  for (const RandomStream& stream : streams) {
    stream.fill(0, 3, values);
    distinct_values.insert(values.begin(), values.end());
  }
  CHECK(distinct_values.size() == streams.size() * values.size());
}

TEST_CASE("a Threefry stream has Random123's values on every SIMD target, however it is read") {
  constexpr std::size_t kWidth = 7;
  std::vector<double> whole(60 * kWidth);
  const RandomStream stream(5, "", 3, Generator::kThreefry);  // the CRC of "" is 0
  for_each_simd_target([&] {
    stream.fill(0, kWidth, whole);
    for (std::uint64_t i = 0; i < whole.size(); ++i) {
      const auto bits = r123::Threefry4x64_R<13>()({{i % 16, i / 64, 0, 0}}, {{5, 0, 3, kWidth}});
      REQUIRE(whole[i] == uniform_from_bits(bits[i % 64 / 16]));
    }
  });
  std::vector<double> part(30 * kWidth);
  stream.fill(11, kWidth, part);
  CHECK(std::ranges::equal(part, std::span(whole).subspan(11 * kWidth, part.size())));
}

TEST_CASE("pilot draws share no values with counted draws at any width") {
  const RandomStream stream(1, "noise");
  for (const std::size_t width : {4096, 16384, 3 * 16384}) {
    std::set<double> distinct_values;
    std::vector<double> values(width);
    for (const std::uint64_t draw : {std::uint64_t{0}, kFirstPilotDraw, 2 * kFirstPilotDraw}) {
      stream.fill(draw, width, values);
      distinct_values.insert(values.begin(), values.end());
    }
    CHECK(distinct_values.size() == 3 * width);
  }
}

TEST_CASE("a draw does not depend on the first index of its block") {
  const RandomStream stream(1, "noise");
  std::vector<double> full_block(30);
  std::vector<double> partial_block(9);
  stream.fill(0, 3, full_block);
  stream.fill(5, 3, partial_block);
  CHECK(std::ranges::equal(partial_block, std::span(full_block).subspan(15, 9)));
}

}  // namespace
}  // namespace ftpl
