// The flows of a queue by name. Its caller has the lock.
//
// A handle may outlive the queue, so letting go of one touches nothing here. Dead flows are found
// later, when the directory has doubled.
#pragma once

#include <map>

#include "weir/internal/flows/flow_policy.h"

namespace weir::internal {

template <class T, class Sync>
class FlowDirectory {
  using FlowType = Flow<T, Sync>;

 public:
  explicit FlowDirectory(FlowPolicy<T, Sync>& policy) noexcept : policy_(policy) {}
  FlowDirectory(const FlowDirectory&) = delete;
  FlowDirectory& operator=(const FlowDirectory&) = delete;
  ~FlowDirectory() {
    for (const auto& [name, flow] : flows_) flow->release();
  }

  // With a reference for the caller. Throws std::invalid_argument or std::bad_alloc.
  FlowType& open(std::string_view name, const FlowOptions& options) {
    if (options.weight < 1 || options.weight > UINT32_MAX)
      bad_option("weir: weight is %ld, and must be from 1 to 2^32-1", options.weight);
    auto place = flows_.find(name);
    if (place != flows_.end() && place->second->is_dead())
      remove(std::exchange(place, flows_.end()));
    if (place == flows_.end()) {
      if (flows_.size() >= next_sweep_) sweep();
      auto flow =
          std::make_unique<FlowType>(name, options, policy_.tier_for_new_flow(options.priority));
      place = flows_.emplace(flow->name, flow.get()).first;
      bytes_ += bytes_of(*flow);
      policy_.enrol(*flow.release());
    }
    place->second->hold();
    return *place->second;
  }

  void sweep() noexcept {
    for (auto place = flows_.begin(); place != flows_.end();) {
      place->second->is_dead() ? remove(place++) : void(++place);
    }
    next_sweep_ = 2 * flows_.size() + 8;
  }

  bool any_of(auto is_sought) const {
    return std::any_of(flows_.begin(), flows_.end(),
                       [&](const auto& entry) { return is_sought(*entry.second); });
  }

  [[nodiscard]] std::vector<FlowStats> stats() const {
    std::vector<FlowStats> all;
    for (const auto& [name, flow] : flows_) {
      if (!flow->is_dead()) all.push_back({flow->name, flow->options, flow->stats()});
    }
    return all;
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept { return bytes_; }

 private:
  using Map = std::map<std::string_view, FlowType*>;

  // A tree's node has four words beside its value.
  static std::size_t bytes_of(const FlowType& flow) noexcept {
    return sizeof(FlowType) + flow.name.size() + sizeof(typename Map::value_type) +
           4 * sizeof(void*);
  }

  void remove(typename Map::iterator place) noexcept {
    FlowType& flow = *place->second;
    flows_.erase(place);
    policy_.strike_off(flow);
    bytes_ -= bytes_of(flow);
    flow.release();
  }

  FlowPolicy<T, Sync>& policy_;
  Map flows_;
  std::size_t next_sweep_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace weir::internal
