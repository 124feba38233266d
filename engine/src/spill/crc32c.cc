#include "engine/src/spill/crc32c.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace weir::internal {
namespace {

using CrcTable = std::array<std::uint32_t, 256>;

constexpr std::uint32_t kReflectedPolynomial = 0x82F63B78;
constexpr std::size_t kWordBytes = 8;

// kSlices[n][b] is the state after the byte b and then n zero bytes.
constexpr auto kSlices = [] {
  std::array<CrcTable, kWordBytes> slices{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t state = byte;
    for (CrcTable& slice : slices) {
      for (int bit = 0; bit < 8; ++bit) state = (state >> 1U) ^ (state & 1U) * kReflectedPolynomial;
      slice[byte] = state;
    }
  }
  return slices;
}();

constexpr std::uint32_t step_byte(std::uint32_t state, char byte) noexcept {
  return (state >> 8U) ^ kSlices[0][(state ^ static_cast<std::uint8_t>(byte)) & 0xFFU];
}

std::uint64_t load_word(const char* bytes) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

std::uint32_t portable_step(std::uint32_t state, std::uint64_t word) noexcept {
  word ^= state;
  state = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kWordBytes; ++i) state ^= kSlices[7 - i][(word >> (8 * i)) & 0xFFU];
  return state;
}

template <auto Step>
std::uint32_t step_through(std::uint32_t state, std::string_view bytes) noexcept {
  for (; bytes.size() >= kWordBytes; bytes.remove_prefix(kWordBytes)) {
    state = Step(state, load_word(bytes.data()));
  }
  for (const char byte : bytes) state = step_byte(state, byte);
  return state;
}

// Assembly, because the intrinsics would need the whole file built for a newer processor.
#if defined(__x86_64__)

bool has_crc_instruction() noexcept {
  __builtin_cpu_init();
  return __builtin_cpu_supports("sse4.2");
}

std::uint32_t hardware_step(std::uint32_t state, std::uint64_t word) noexcept {
  asm("crc32{q %1, %q0| %q0, %1}" : "+r"(state) : "r"(word));
  return state;
}

#elif defined(__aarch64__)

bool has_crc_instruction() noexcept { return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0; }

std::uint32_t hardware_step(std::uint32_t state, std::uint64_t word) noexcept {
  asm(".arch_extension crc\n\tcrc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
  return state;
}

#else

bool has_crc_instruction() noexcept { return false; }
constexpr auto hardware_step = portable_step;

#endif

// kLaneSkips<n>[i][b] is what byte i of a state, holding b, becomes after n zeros.
template <std::size_t kLaneBytes>
constexpr auto kLaneSkips = [] {
  std::array<CrcTable, 4> skips{};
  for (std::uint32_t bit = 0; bit < 32; ++bit) {
    std::uint32_t state = 1U << bit;
    for (std::size_t i = 0; i < kLaneBytes; ++i) state = step_byte(state, 0);
    CrcTable& skip = skips[bit / 8];
    const std::uint32_t high = 1U << (bit % 8);
    for (std::uint32_t low = 0; low < high; ++low) skip[high + low] = skip[low] ^ state;
  }
  return skips;
}();

// The instruction takes three cycles and can start every cycle, so three lanes run side by side.
// What does not fill them is left in `bytes`.
template <std::size_t kLaneBytes>
std::uint32_t step_in_lanes(std::uint32_t state, std::string_view& bytes) noexcept {
  const auto skip_lane = [](std::uint32_t from) {
    const auto& skips = kLaneSkips<kLaneBytes>;
    return skips[0][from & 0xFFU] ^ skips[1][(from >> 8U) & 0xFFU] ^
           skips[2][(from >> 16U) & 0xFFU] ^ skips[3][from >> 24U];
  };
  for (; bytes.size() >= 3 * kLaneBytes; bytes.remove_prefix(3 * kLaneBytes)) {
    std::uint32_t second = 0;
    std::uint32_t third = 0;
    for (const char* at = bytes.data(); at != bytes.data() + kLaneBytes; at += kWordBytes) {
      state = hardware_step(state, load_word(at));
      second = hardware_step(second, load_word(at + kLaneBytes));
      third = hardware_step(third, load_word(at + 2 * kLaneBytes));
    }
    state = skip_lane(skip_lane(state) ^ second) ^ third;
  }
  return state;
}

// Four rounds of the long lanes cover all but 64 bytes of a 4 KiB message.
std::uint32_t hardware_crc32c(std::string_view bytes, std::uint32_t crc) noexcept {
  const std::uint32_t state = step_in_lanes<80>(step_in_lanes<336>(~crc, bytes), bytes);
  return ~step_through<hardware_step>(state, bytes);
}

}  // namespace

std::uint32_t portable_crc32c(std::string_view bytes, std::uint32_t crc) noexcept {
  return ~step_through<portable_step>(~crc, bytes);
}

std::uint32_t crc32c(std::string_view bytes, std::uint32_t crc) noexcept {
  static const bool hardware = has_crc_instruction();
  return hardware ? hardware_crc32c(bytes, crc) : portable_crc32c(bytes, crc);
}

}  // namespace weir::internal
