#include "lib/shard/index_image.h"

#include <cstdint>
#include <memory>
#include <string>

#include "gtest/gtest.h"

namespace isotrope {
namespace {

TEST(IndexImageTest, RefusesMomentsOfNoShape) {
  const auto image = [](size_t dimension) {
    return IndexImage{{1, 2}, {1, 1}, {}, std::make_shared<Moments>(dimension)}.Serialize();
  };
  EXPECT_TRUE(IndexImage::Parse(image(2)));
  EXPECT_FALSE(IndexImage::Parse(image(0)));

  // The Gram matrix comes after its size, and before that of the graph's keys. Claim three of its
  // four values.
  std::string cut = image(2);
  cut[cut.size() - 4 * sizeof(double) - 2 * sizeof(uint64_t)] = 3 * sizeof(double);
  EXPECT_FALSE(IndexImage::Parse(cut));
}

}  // namespace
}  // namespace isotrope
