#include "base/limits.h"

#include <cmath>

#include "bad_input.h"
#include "base/control_group.h"

namespace ftpl {
namespace {

TEST_CASE("available memory follows the tightest cgroup limit and includes reclaimable memory") {
  const ScratchDirectory root;
  const auto get_available = [&](const char* membership) {
    return ControlGroups(root.write("membership", membership), root.path()).get_available_memory();
  };
  root.write("job/memory.max", "1000\n");
  root.write("job/memory.high", "max\n");
  root.write("job/memory.current", "750\n");
  root.write("job/memory.stat",
             "anon 380\ninactive_file 200\nactive_file 100\nslab_reclaimable 50\n"
             "slab_unreclaimable 20\nslab 70\n");
  root.write("job/step/memory.max", "max\n");
  CHECK(get_available("0::/job/step\n") == 600);
  root.write("job/step/memory.high", "300\n");
  root.write("job/step/memory.current", "120\n");
  CHECK(get_available("0::/job/step\n") == 180);

  root.write("memory/old/memory.limit_in_bytes", "500\n");
  root.write("memory/old/memory.usage_in_bytes", "100\n");
  root.write("memory/old/memory.kmem.usage_in_bytes", "30\n");
  root.write("memory/old/memory.stat", "active_file 1\ntotal_active_file 5\n");
  CHECK(get_available("3:cpu:/job\n2:memory:/old\n") == 435);
  CHECK(get_available("0::/\n") == HUGE_VAL);
}

TEST_CASE("the CPU quota is the minimum over the cgroup hierarchy") {
  const ScratchDirectory root;
  const auto get_quota = [&](const char* membership) {
    return ControlGroups(root.write("membership", membership), root.path()).get_cpu_quota();
  };
  root.write("job/cpu.max", "250000 100000\n");
  root.write("job/step/cpu.max", "max 100000\n");
  root.write("job/step/task/cpu.max", "400000 100000\n");
  CHECK(get_quota("0::/job/step/task\n") == 2.5);
  CHECK(get_quota("0::/\n") == HUGE_VAL);

  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  root.write("cpu/old/cpu.cfs_quota_us", "25000\n");
  root.write("cpu/old/cpu.cfs_period_us", "50000\n");
  CHECK(get_quota("4:cpu,cpuacct:/old\n") == 0.5);
  CHECK(get_quota("5:cpuset:/old\n4:cpuacct,cpu:/\n") == HUGE_VAL);
}

TEST_CASE("require_memory throws InputError above the available memory") {
  CHECK_NOTHROW(require_memory(2e7, "a little"));
  check_input_error([] { require_memory(1e15, "this"); }, "this needs 1e+06 GB of memory");
}

}  // namespace
}  // namespace ftpl
