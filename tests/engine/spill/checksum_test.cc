#include "engine/src/spill/checksum.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>

namespace weir::internal {
namespace {

std::string noise(std::size_t size) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// The usual check value of CRC-32C, then three from RFC 3720, B.4.
TEST(Checksum, GivesThePublishedValuesForShortInputs) {
  std::string rising(32, '\0');
  std::iota(rising.begin(), rising.end(), '\0');
  for (const auto checksum : {checksum_of, portable_checksum_of}) {
    EXPECT_EQ(checksum("123456789"), 0xE3069283);
    EXPECT_EQ(checksum(std::string(32, '\0')), 0x8A9136AA);
    EXPECT_EQ(checksum(std::string(32, '\xFF')), 0x62A8AB43U);
    EXPECT_EQ(checksum(rising), 0x46DD794EU);
  }
}

TEST(Checksum, HardwareAndTablesAgreeAtEveryLengthAndAlignment) {
  const std::string all = noise(3200);
  for (std::size_t size = 0; size < 3100; ++size) {
    const std::string_view bytes = std::string_view(all).substr(size % 9, size);
    ASSERT_EQ(checksum_of(bytes), portable_checksum_of(bytes)) << size;
  }
}

TEST(Checksum, ChangesWithEveryBit) {
  for (std::size_t size = 1; size < 200; ++size) {
    std::string bytes = noise(size);
    const std::uint32_t intact = checksum_of(bytes);
    for (char& byte : bytes) {
      const char before = byte;
      for (int bit = 0; bit < 8; ++bit) {
        byte = static_cast<char>(before ^ 1 << bit);
        ASSERT_NE(checksum_of(bytes), intact) << size;
      }
      byte = before;
    }
  }
}

TEST(Checksum, ChangesWhenPartsTradePlacesOrAreDamagedAlike) {
  const std::string bytes = noise(240);
  const std::uint32_t intact = checksum_of(bytes);
  for (const auto& [one, other] : {std::pair{0U, 80U}, {0U, 160U}, {80U, 160U}}) {
    std::string changed = bytes;
    std::swap_ranges(&changed[one], &changed[one] + 80, &changed[other]);
    EXPECT_NE(checksum_of(changed), intact);
    for (std::size_t at = 0; at < 80; ++at) {
      changed = bytes;
      ++changed[one + at];
      changed[other + at] =
          static_cast<char>(changed[other + at] ^ changed[one + at] ^ bytes[one + at]);
      EXPECT_NE(checksum_of(changed), intact) << at;
    }
  }
}

}  // namespace
}  // namespace weir::internal
