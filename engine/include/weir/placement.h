// Which shard a key belongs to. The answer is the same on every host, in every run and in every
// release, so it can be stored, or computed in another language.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace weir {

// 64-bit FNV-1a of the key's bytes, followed by MurmurHash3's 64-bit finaliser. FNV-1a alone
// spreads short, similar keys badly.
constexpr std::uint64_t key_hash(std::string_view key) noexcept {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : key) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  for (const std::uint64_t factor : {0xff51afd7ed558ccdULL, 0xc4ceb9fe1a85ec53ULL}) {
    hash = (hash ^ (hash >> 33)) * factor;
  }
  return hash ^ (hash >> 33);
}

// The whole part of key_hash(key) * shard_count / 2^64.
constexpr std::size_t shard_of(std::string_view key, std::size_t shard_count) noexcept {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::size_t>(Wide{key_hash(key)} * shard_count >> 64);
}

}  // namespace weir
