// The checksum of spilled bytes. Below 64 bytes it is their CRC-32C. Above that it joins the
// CRC-32C of each third, since a processor works out three at once.
#pragma once

#include <cstdint>
#include <string_view>

namespace weir::internal {

// Uses the processor's instruction where it has one.
std::uint32_t checksum_of(std::string_view bytes) noexcept;

// The same value from tables alone.
std::uint32_t portable_checksum_of(std::string_view bytes) noexcept;

}  // namespace weir::internal
