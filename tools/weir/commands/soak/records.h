// A RecordQueue with the calls of a Queue<Id>.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "tools/weir/commands/soak/message.h"
#include "weir/record_queue.h"

namespace weir::tool::soak {

// A record is its id and then bytes that follow from it, so that damage anywhere is seen.
constexpr std::byte filler(Id id, std::size_t index) { return static_cast<std::byte>(id + index); }

inline void write_record(Id id, std::span<std::byte> room) {
  std::memcpy(room.data(), &id, sizeof id);
  for (std::size_t i = sizeof id; i < room.size(); ++i) room[i] = filler(id, i);
}

inline Id id_of(std::span<const std::byte> record) {
  Id id = 0;
  if (record.size() < sizeof id) return kCorruptId;
  std::memcpy(&id, record.data(), sizeof id);
  for (std::size_t i = sizeof id; i < record.size(); ++i) {
    if (record[i] != filler(id, i)) return kCorruptId;
  }
  return id;
}

// `Inlet` is the queue or a producer's handle.
template <class Inlet>
class RecordPushes : public Inlet {
 public:
  template <class... Arguments>
  explicit RecordPushes(std::in_place_t /*tag*/, Arguments&&... arguments)
      : Inlet(std::forward<Arguments>(arguments)...) {}

  PushResult try_push(Id id, std::uint64_t bytes, const Expiry& expiry) {
    return Inlet::try_push(bytes, writer(id), expiry);
  }
  PushResult push(Id id, std::uint64_t bytes, const Expiry& expiry) {
    return Inlet::push(bytes, writer(id), expiry);
  }
  PushResult push_for(Id id, std::uint64_t bytes, Duration timeout, const Expiry& expiry) {
    return Inlet::push_for(bytes, writer(id), timeout, expiry);
  }
  template <class SizeOf>
  BatchResult push_batch(std::span<Id> ids, SizeOf size_of, const Expiry& expiry) {
    return Inlet::push_batch(ids, size_of, write_record, expiry);
  }

 private:
  static auto writer(Id id) {
    return [id](std::span<std::byte> room) { write_record(id, room); };
  }
};

class Records : public RecordPushes<RecordQueue> {
 public:
  using value_type = Id;

  Records(const Options& options, const Sink<Id>& sink)
      : RecordPushes(std::in_place, options,
                     [sink](std::span<const std::byte> lost, DropReason reason) {
                       sink(id_of(lost), reason);
                     }) {}

  auto producer() { return RecordPushes<Producer>(std::in_place, RecordQueue::producer()); }

  std::optional<Id> try_pop() {
    std::optional<Id> id;
    RecordQueue::try_pop(Reader{id});
    return id;
  }
  PopResult<Id> pop() {
    PopResult<Id> result;
    result.status = RecordQueue::pop(Reader{result.value});
    return result;
  }
  PopResult<Id> pop_for(Duration timeout) {
    PopResult<Id> result;
    result.status = RecordQueue::pop_for(Reader{result.value}, timeout);
    return result;
  }
  template <class Consume>
  std::size_t try_pop_batch(Budget budget, Consume consume) {
    return RecordQueue::try_pop_batch(
        budget, [&](std::span<const std::byte> record) { consume(id_of(record)); });
  }

 private:
  struct Reader {
    void operator()(std::span<const std::byte> record) const { id = id_of(record); }
    std::optional<Id>& id;
  };
};

}  // namespace weir::tool::soak
