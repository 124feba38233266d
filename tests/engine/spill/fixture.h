// A disk buffer on a real file whose reads and writes a test can watch and spoil.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "engine/src/spill/spill_file.h"
#include "tests/support/scratch.h"
#include "weir/spill.h"

namespace weir::test {

class TappedFile final : public internal::SpillFile {
 public:
  explicit TappedFile(const std::string& directory) : real(internal::open_spill_file(directory)) {}

  std::error_code write(std::uint64_t offset, std::string_view bytes) noexcept override {
    return on_write ? on_write(offset, bytes) : real->write(offset, bytes);
  }
  std::error_code read(std::uint64_t offset, std::span<char> bytes) noexcept override {
    return on_read ? on_read(offset, bytes) : real->read(offset, bytes);
  }
  void discard(std::uint64_t offset, std::uint64_t size) noexcept override {
    real->discard(offset, size);
  }
  void truncate(std::uint64_t size) noexcept override { real->truncate(size); }
  std::error_code sync() noexcept override { return real->sync(); }
  [[nodiscard]] std::uint64_t size_limit() const noexcept override { return real->size_limit(); }
  [[nodiscard]] bool in_memory() const noexcept override { return real->in_memory(); }

  std::unique_ptr<SpillFile> real;
  std::function<std::error_code(std::uint64_t, std::string_view)> on_write;
  std::function<std::error_code(std::uint64_t, std::span<char>)> on_read;
};

struct TestDisk {
  explicit TestDisk(DiskOptions options = {.io_bytes = 4096})
      : file(new TappedFile(folder.path())),
        buffer(std::move(options), std::unique_ptr<internal::SpillFile>(file)) {}

  Scratch folder;
  TappedFile* file;
  DiskBuffer buffer;
};

// Bytes as they are, unless a test sets a hook.
struct HookedCodec {
  struct Hooks {
    std::function<void(const std::string&)> on_encode;
    std::function<bool(std::string_view)> on_decode;
  };

  void encode(const std::string& message, SpillWriter& out) const {
    out.write(message.data(), message.size() / 2);
    hooks->on_encode(message);
    out.write(std::string_view(message).substr(message.size() / 2));
  }
  [[nodiscard]] std::optional<std::string> decode(std::string_view bytes) const {
    return hooks->on_decode(bytes) ? std::optional<std::string>(bytes) : std::nullopt;
  }

  const Hooks* hooks;
};

using TextQueue = SpillQueue<std::string>;
using HookedQueue = SpillQueue<std::string, HookedCodec>;

// With its header, a message of the default size takes 256 bytes of disk.
inline constexpr std::size_t kRecordBytes = 256;
inline constexpr std::size_t kTextBytes = kRecordBytes - kSpillHeaderBytes;

// Every byte depends on the number, so that a mix-up of any part shows.
inline std::string numbered(int number, std::size_t size = kTextBytes) {
  std::string text = std::to_string(number) + ':';
  text.resize(std::max(size, text.size()), static_cast<char>(number * 31));
  return text;
}

inline int number_of(const std::string& text) {
  const int number = std::stoi(text);
  EXPECT_TRUE(text == numbered(number, text.size())) << "message " << number << " is damaged";
  return number;
}

inline std::vector<int> numbers(int first, int end) {
  std::vector<int> all(static_cast<std::size_t>(end - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

// Pushes first, first + 1, ... until `end` or a refusal, and returns the first that was not taken.
template <class AnyQueue>
int fill(AnyQueue& queue, int first, int end, std::size_t size = kTextBytes) {
  while (first < end && queue.push(numbered(first, size), size).accepted()) ++first;
  return first;
}

template <class AnyQueue>
std::vector<int> drain(AnyQueue& queue) {
  std::vector<int> all;
  while (const auto text = queue.try_pop()) all.push_back(number_of(*text));
  const SpillStats s = queue.stats();
  EXPECT_EQ(s.count, 0U);
  EXPECT_EQ(s.accepted, s.delivered + s.expired + s.corrupt + s.left_to_parent);
  EXPECT_EQ(s.accepted_bytes,
            s.delivered_bytes + s.expired_bytes + s.corrupt_bytes + s.left_to_parent_bytes);
  return all;
}

}  // namespace weir::test
