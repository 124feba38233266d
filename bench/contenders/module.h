// A user's queues as a module that `weir sweep` loads. Both sides compile this header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "bench/contenders/own_queue_forms.h"

namespace weir::bench {

// Only the sweep knows what it holds.
struct ModuleMessage {
  std::array<std::uint64_t, 8> words{};
};

class ModuleQueue {
 public:
  virtual ~ModuleQueue() = default;
  virtual bool try_push(ModuleMessage message, std::uint64_t bytes) = 0;
  virtual bool try_pop(ModuleMessage& message) = 0;
};

struct ModuleEntry {
  using Evicted = void (*)(ModuleMessage&&);

  const char* name = nullptr;
  OwnQueueFacts facts{};
  bool keeps_limits = false;
  bool evicts = false;
  // A queue that does not keep the limits needs `max_count`, which is its capacity.
  std::unique_ptr<ModuleQueue> (*make)(const Limits&, Evicted) = nullptr;
};

// Its number changes with anything above, so that a module from another release is refused.
inline constexpr const char* kModuleSymbol = "weir_module_entries_1";

#ifdef WEIR_BENCH_MODULE

// Hidden, so that each module has a list of its own.
[[gnu::visibility("hidden")]] inline std::vector<ModuleEntry>& module_entries() {
  static std::vector<ModuleEntry> entries;
  return entries;
}

extern "C" [[gnu::used, gnu::visibility("default")]] inline const void* weir_module_entries_1() {
  return &module_entries();
}

template <template <class...> class QueueOf>
class ModuleAdapter final : public ModuleQueue {
  using Own = QueueOf<ModuleMessage>;
  static constexpr bool kKeepsLimits = KeepsLimits<Own, ModuleMessage>;
  static constexpr bool kEvicts = kKeepsLimits && Evicts<Own, ModuleMessage>;

 public:
  ModuleAdapter(const Limits& limits, ModuleEntry::Evicted evicted)
      : queue_(construct(limits, evicted)) {}

  static bool declare(const char* name, OwnQueueFacts facts) {
    module_entries().push_back({name, facts, kKeepsLimits, kEvicts, &make});
    return true;
  }

  bool try_push(ModuleMessage message, std::uint64_t bytes) override {
    if constexpr (kKeepsLimits) {
      return queue_.try_push(std::move(message), bytes);
    } else {
      return queue_.try_push(std::move(message));
    }
  }
  bool try_pop(ModuleMessage& message) override { return queue_.try_pop(message); }

 private:
  static std::unique_ptr<ModuleQueue> make(const Limits& limits, ModuleEntry::Evicted evicted) {
    return std::make_unique<ModuleAdapter>(limits, evicted);
  }

  static Own construct(const Limits& limits, [[maybe_unused]] ModuleEntry::Evicted evicted) {
    if constexpr (kEvicts) {
      return Own(limits, evicted);
    } else if constexpr (kKeepsLimits) {
      return Own(limits);
    } else {
      return Own(static_cast<std::size_t>(limits.max_count.value()));
    }
  }

  Own queue_;
};

#endif

}  // namespace weir::bench
