// CRC-32C (Castagnoli), as in iSCSI and ext4.
#pragma once

#include <cstdint>
#include <string_view>

namespace weir::internal {

// Uses the processor's instruction where it has one. `crc` is the checksum of what came before.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t crc = 0) noexcept;

// The same value from tables alone.
std::uint32_t portable_crc32c(std::string_view bytes, std::uint32_t crc = 0) noexcept;

}  // namespace weir::internal
