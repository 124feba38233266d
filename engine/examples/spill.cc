// A queue that keeps 100 messages in memory and the rest on disk, and a codec for a type of yours.
#include <weir/spill.h>

#include <cstring>
#include <iostream>
#include <optional>
#include <string>

namespace {

struct Reading {
  int sensor;
  float value;
};

struct ReadingCodec {
  static void encode(const Reading& reading, weir::SpillWriter& out) {
    out.write(&reading, sizeof reading);
  }
  static std::optional<Reading> decode(std::string_view bytes) {
    Reading reading{};
    std::memcpy(&reading, bytes.data(), sizeof reading);
    return reading;
  }
};

}  // namespace

int main() {
  weir::DiskBuffer disk({.max_bytes = 50'000'000});
  weir::SpillQueue<std::string> lines(disk, {.max_count = 100});

  for (int i = 0; i < 100'000; ++i) {
    std::string line = "line " + std::to_string(i);
    const std::size_t bytes = line.size();
    if (!lines.push(std::move(line), bytes).accepted()) return 1;
  }
  std::cout << lines.stats().disk_count << " on disk\n";  // 99900

  int next = 0;
  while (const std::optional<std::string> line = lines.try_pop()) {
    if (*line != "line " + std::to_string(next++)) return 1;
  }

  weir::SpillQueue<Reading, ReadingCodec> readings(disk, {.max_count = 0});
  readings.push({7, 21.5F}, sizeof(Reading));
  const std::optional<Reading> reading = readings.try_pop();
  return next == 100'000 && reading && reading->sensor == 7 ? 0 : 1;
}
