#include "lib/base/machine.h"

#include <filesystem>
#include <fstream>
#include <string_view>

#include "gtest/gtest.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

class MachineTest : public testing::Test {
 protected:
  void Put(const std::filesystem::path& file, std::string_view line) {
    std::filesystem::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << line << '\n';
  }

  ScratchDirectory scratch_;
  const std::filesystem::path root_ = scratch_.path;
};

TEST_F(MachineTest, TheTightestAncestorLimitsAVersion2Cgroup) {
  Put("proc/self/cgroup", "0::/pod/server");
  Put("sys/fs/cgroup/pod/memory.max", "268435456");
  Put("sys/fs/cgroup/pod/cpu.max", "50000 100000");
  Put("sys/fs/cgroup/pod/server/memory.max", "max");
  Put("sys/fs/cgroup/pod/server/cpu.max", "max 100000");
  EXPECT_EQ(UsableMemory(root_), 256 << 20);
  EXPECT_EQ(UsableCores(root_), 1);
}

TEST_F(MachineTest, AVersion1ContainerHasItsCgroupAtTheMountsRoot) {
  Put("proc/self/cgroup", "5:memory:/docker/abc\n4:cpuset:/\n3:cpu,cpuacct:/docker/abc");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "134217728");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(UsableMemory(root_), 128 << 20);
  EXPECT_EQ(UsableCores(root_), 1);
}

TEST_F(MachineTest, WithoutALimitTheMachineDecides) {
  const size_t cores = UsableCores(root_);
  const size_t memory = UsableMemory(root_);
  Put("proc/self/cgroup", "5:memory:/\n3:cpu:/");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  Put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  Put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(UsableCores(root_), cores);
  EXPECT_EQ(UsableMemory(root_), memory);
  EXPECT_GT(memory, ResidentMemory());
}

}  // namespace
}  // namespace isotrope
