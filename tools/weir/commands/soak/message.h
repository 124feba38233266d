// What a soak sends: a number, by itself or on the heap.
#pragma once

#include <cstdint>
#include <memory>

namespace weir::tool::soak {

// Producer p offers the ids from p * messages_each upwards, each once and in order.
using Id = std::uint64_t;
using HeapMessage = std::unique_ptr<Id>;

inline constexpr Id kCorruptId = ~Id{0};

inline void write_id(Id& message, Id id) { message = id; }
inline void write_id(HeapMessage& message, Id id) { message = std::make_unique<Id>(id); }
inline Id id_of(Id message) { return message; }
inline Id id_of(const HeapMessage& message) { return message ? *message : kCorruptId; }

}  // namespace weir::tool::soak
