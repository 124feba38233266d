// Which shard a key belongs to. The answer is the same on every host, in every run and in every
// release, so it can be stored, or computed in another language.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir {

// MurmurHash64A of the key's bytes, with a seed of 0 and little-endian words.
constexpr std::uint64_t key_hash(std::string_view key) noexcept {
  constexpr std::uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t value) { return value ^ (value >> 47); };
  const auto byte = [&key](std::size_t i) {
    return std::uint64_t{static_cast<unsigned char>(key[i])} << (8 * i);
  };
  std::uint64_t hash = key.size() * kFactor;
  for (; key.size() >= 8; key.remove_prefix(8)) {
    const std::uint64_t word =
        byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
    hash = (hash ^ (fold(word * kFactor) * kFactor)) * kFactor;
  }
  for (std::size_t i = 0; i < key.size(); ++i) hash ^= byte(i);
  if (!key.empty()) hash *= kFactor;
  return fold(fold(hash) * kFactor);
}

// The whole part of key_hash(key) * shard_count / 2^64.
constexpr std::size_t shard_of(std::string_view key, std::size_t shard_count) noexcept {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::size_t>(Wide{key_hash(key)} * shard_count >> 64);
}

}  // namespace weir
