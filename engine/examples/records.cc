#include <weir/record_queue.h>

#include <cstring>
#include <span>
#include <string>
#include <string_view>

int main() {
  weir::RecordQueue log({.max_bytes = 16, .overflow = weir::Overflow::kDropOldest});

  for (const std::string_view line : {"starting\n", "ready\n", "serving\n"}) {
    log.push(line.size(), [&](std::span<std::byte> room) {
      std::memcpy(room.data(), line.data(), room.size());
    });
  }

  std::string text;
  const auto append = [&](std::span<const std::byte> record) {
    text.append(reinterpret_cast<const char*>(record.data()), record.size());
  };
  auto batch = log.take();  // These count toward the limit until they are committed.
  for (const auto& record : batch) append(record);
  batch.commit();

  return text == "ready\nserving\n" && !log.try_pop(append) ? 0 : 1;
}
