#include "engine/src/spill/crc32c.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>

namespace weir::internal {
namespace {

// The usual check value, then three from RFC 3720, B.4.
TEST(Crc32c, GivesThePublishedValues) {
  std::string rising(32, '\0');
  std::iota(rising.begin(), rising.end(), '\0');
  for (const auto checksum : {crc32c, portable_crc32c}) {
    EXPECT_EQ(checksum("123456789", 0), 0xE3069283);
    EXPECT_EQ(checksum(std::string(32, '\0'), 0), 0x8A9136AA);
    EXPECT_EQ(checksum(std::string(32, '\xFF'), 0), 0x62A8AB43U);
    EXPECT_EQ(checksum(rising, 0), 0x46DD794EU);
  }
}

TEST(Crc32c, HardwareAndTablesAgreeAtEveryLengthAndAlignment) {
  std::mt19937 random(1);
  std::string noise(3200, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (std::size_t size = 0; size < 3100; ++size) {
    const std::string_view bytes = std::string_view(noise).substr(size % 9, size);
    ASSERT_EQ(crc32c(bytes), portable_crc32c(bytes)) << size;
    ASSERT_EQ(crc32c(bytes.substr(size / 3), crc32c(bytes.substr(0, size / 3))), crc32c(bytes));
  }
}

}  // namespace
}  // namespace weir::internal
