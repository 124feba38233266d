// A queue's flows by name, and its tiers. Only going through the tiers is lock-free.
//
// A flow that is empty and has no handle is freed by the next call here that meets it, so that no
// push or pop takes the lock. No call shows such a flow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/flow_options.h"
#include "weir/internal/budget/load.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class FlowType, class Sync>
class FlowDirectory {
 public:
  using TierType = typename FlowType::TierType;
  using Store = typename FlowType::Store;
  static constexpr std::size_t kMostPriorities = 256;

  explicit FlowDirectory(Store& store) noexcept : store_(store) {}
  FlowDirectory(const FlowDirectory&) = delete;
  FlowDirectory& operator=(const FlowDirectory&) = delete;
  ~FlowDirectory() {
    destroy_retired();
    for (auto& [priority, home] : homes_) {
      home.tier->for_each([this](FlowType& flow) {
        flow.messages.destroy_messages(store_);
        flow.release();
      });
      destroy<Sync>(home.tier);
    }
  }

  [[nodiscard, gnu::always_inline]] TierType* lowest() const noexcept {
    return TierType::read(lowest_);
  }
  [[gnu::always_inline]] static TierType* above(TierType* tier) noexcept {
    return TierType::read(tier->higher);
  }

  // The caller must release() it. Throws std::invalid_argument or std::bad_alloc.
  template <class Owner>
  FlowType& open(Owner& owner, std::string_view name, const FlowOptions& options) {
    if (options.weight < 1 || options.weight > UINT32_MAX) {
      throw std::invalid_argument("weir: weight is " + std::to_string(options.weight) +
                                  ", and must be from 1 to 2^32-1");
    }
    const std::lock_guard lock(mutex_);
    if (const auto found = by_name_.find(name); found != by_name_.end()) {
      if (!found->second->is_unused(store_)) return found->second->hold(), *found->second;
      free(found);
    }
    if (by_name_.size() >= sweep_at_) sweep();
    Home& home = home_of(options.priority);
    if (home.spare == nullptr) add_spare(owner, home);
    FlowType& flow = *by_name_.emplace(name, home.spare).first->second;
    home.spare = flow.next_spare;
    name_bytes_ += name.size();
    flow.begin(store_, options);
    flow.hold();
    return flow;
  }

  // Calls `closed(flow)` for each, once it takes no more messages.
  template <class Closed>
  void close(Closed closed) noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    for (auto& [priority, home] : homes_) {
      home.tier->for_each([&](FlowType& flow) { flow.messages.close(), closed(flow); });
    }
  }

  [[nodiscard]] std::vector<FlowStats> stats(Load most) {
    const std::lock_guard lock(mutex_);
    sweep();
    std::vector<FlowStats> all;
    all.reserve(by_name_.size());
    for (auto& [name, flow] : by_name_)
      all.push_back({name, flow->options(), flow->stats(store_, most)});
    return all;
  }

  // Takes the spare flows out of their tiers, and lets empty ones go of their nodes.
  void retire_spares() noexcept {
    const std::lock_guard lock(mutex_);
    sweep();
    for (auto& [name, flow] : by_name_) flow->messages.let_go_of_nodes(store_);
    for (auto& [priority, home] : homes_) {
      for (FlowType** link = &home.spare; *link != nullptr;) {
        FlowType& flow = **link;
        if (!flow.messages.let_go_of_nodes(store_)) {
          link = &flow.next_spare;
          continue;
        }
        home.tier->remove(flow);
        *link = std::exchange(flow.next_spare, retired_);
        retired_ = &flow;
      }
    }
  }
  // Once no call can still have found them.
  void destroy_retired() noexcept {
    const std::lock_guard lock(mutex_);
    for (; retired_ != nullptr; --flows_) std::exchange(retired_, retired_->next_spare)->release();
  }

  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    constexpr std::size_t kEntryBytes = sizeof(typename Names::value_type) + 4 * sizeof(void*);
    const std::lock_guard lock(mutex_);
    std::size_t bytes = flows_ * sizeof(FlowType) + by_name_.size() * kEntryBytes + name_bytes_;
    for (auto& [priority, home] : homes_) bytes += home.tier->allocated_bytes();
    return bytes;
  }

 private:
  using Names = std::map<std::string, FlowType*, std::less<>>;
  struct Home {
    TierType* tier = nullptr;
    FlowType* spare = nullptr;
  };

  Home& home_of(int priority) {
    if (const auto found = homes_.find(priority); found != homes_.end()) return found->second;
    if (homes_.size() == kMostPriorities) {
      throw std::invalid_argument("weir: priority is " + std::to_string(priority) +
                                  ", and the queue has had 256 different ones already");
    }
    const auto added = homes_.try_emplace(priority).first;
    TierType* const tier = added->second.tier = create<TierType, Sync>(priority);
    if (tier == nullptr) {
      homes_.erase(added);
      throw std::bad_alloc();
    }
    auto& link = added == homes_.begin() ? lowest_ : std::prev(added)->second.tier->higher;
    tier->higher.store(TierType::read(link), kRelaxed);  // The next store publishes it.
    link.store(tier, kSeqCst);                           // [tier-written]
    return added->second;
  }

  template <class Owner>
  void add_spare(Owner& owner, Home& home) {
    FlowType* const flow = create<FlowType, Sync>(owner, home.tier->priority);
    if (flow == nullptr || !home.tier->add(*flow)) {
      destroy<Sync>(flow);
      throw std::bad_alloc();
    }
    if (closed_) flow->messages.close();
    home.spare = flow;
    ++flows_;
  }

  typename Names::iterator free(typename Names::iterator entry) noexcept {
    FlowType* const flow = entry->second;
    flow->next_spare = std::exchange(homes_.find(flow->priority)->second.spare, flow);
    name_bytes_ -= entry->first.size();
    return by_name_.erase(entry);
  }

  // The next sweep comes after half as many new flows as this one leaves.
  void sweep() noexcept {
    for (auto entry = by_name_.begin(); entry != by_name_.end();) {
      entry = entry->second->is_unused(store_) ? free(entry) : std::next(entry);
    }
    sweep_at_ = by_name_.size() + by_name_.size() / 2 + 1;
  }

  Atomic<Sync, TierType*> lowest_{nullptr};
  Store& store_;

  alignas(kLineBytes) typename Sync::Mutex mutex_;
  Names by_name_;
  std::map<int, Home> homes_;
  FlowType* retired_ = nullptr;
  std::size_t sweep_at_ = 0;
  std::size_t flows_ = 0;
  std::size_t name_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace weir::internal
