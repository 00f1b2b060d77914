// libFuzzer's entry point; tests/fuzz/run builds and runs it.
#include <cstdint>

#include "readers.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!bytes.contains("[losses]")) {
    ftpl::fuzz::try_table(bytes);
  } else {
    ftpl::fuzz::try_problem(bytes, "no-such-directory");
  }
  return 0;
}
