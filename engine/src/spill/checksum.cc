#include "engine/src/spill/checksum.h"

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
std::uint32_t checksum_by(std::string_view bytes) noexcept {
  constexpr std::size_t kLeastInThirds = 64;
  std::uint32_t state = ~0U;
  if (bytes.size() < kLeastInThirds) {
    for (; bytes.size() >= kWordBytes; bytes.remove_prefix(kWordBytes))
      state = Step(state, load_word(bytes.data()));
    for (const char byte : bytes) state = step_byte(state, byte);
    return ~state;
  }
  // The thirds are whole words, and so may overlap a little. That leaves no bytes to do one by one.
  const std::size_t third = (bytes.size() + 3 * kWordBytes - 1) / (3 * kWordBytes) * kWordBytes;
  std::uint32_t middle = ~0U;
  std::uint32_t last = ~0U;
  for (const char* at = bytes.data(); at != bytes.data() + third; at += kWordBytes) {
    state = Step(state, load_word(at));
    middle = Step(middle, load_word(at + third));
    last = Step(last, load_word(at + bytes.size() - third));
  }
  return ~Step(Step(~0U, std::uint64_t{state} << 32U | middle), last);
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

}  // namespace

std::uint32_t portable_checksum_of(std::string_view bytes) noexcept {
  return checksum_by<portable_step>(bytes);
}

std::uint32_t checksum_of(std::string_view bytes) noexcept {
  static const bool hardware = has_crc_instruction();
  return hardware ? checksum_by<hardware_step>(bytes) : portable_checksum_of(bytes);
}

}  // namespace weir::internal
