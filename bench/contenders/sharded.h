// Makes a sharded queue of any adapter, with weir's own placement of keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/contenders/contender.h"
#include "weir/placement.h"

namespace weir::bench {

template <class Adapter>
class Sharded {
  template <class T>
  struct alignas(kLineIsolation) Apart : T {
    using T::T;
  };

 public:
  using Payload = typename Adapter::Payload;

  template <class... Extra>
  explicit Sharded(const Setup& setup, Extra... extra) {
    for (std::size_t i = 0; i < setup.shards; ++i) {
      shards_.push_back(std::make_unique<Apart<Adapter>>(setup, extra...));
    }
  }

  class Handle {
   public:
    Handle(Sharded& queue, const PortSpec& spec) {
      for (const auto& shard : queue.shards_) {
        handles_.push_back(std::make_unique<Apart<typename Adapter::Handle>>(*shard, spec));
      }
    }

    bool push(std::string_view key, typename Payload::Message&& message, std::uint64_t bytes) {
      return handles_[shard_of(key, handles_.size())]->push(std::move(message), bytes);
    }

    // Stays with a shard for a run of messages, which is faster than moving on after each one and
    // still starves none.
    template <class Consume>
    bool pop(Consume consume) {
      for (std::size_t tried = 0; tried < handles_.size(); ++tried) {
        const bool found = handles_[current_]->pop(consume);
        if (!found || ++run_ == kLongestRun) {
          run_ = 0;
          current_ = current_ + 1 == handles_.size() ? 0 : current_ + 1;
        }
        if (found) return true;
      }
      return false;
    }

   private:
    static constexpr unsigned kLongestRun = 64;

    std::vector<std::unique_ptr<Apart<typename Adapter::Handle>>> handles_;
    std::size_t current_ = 0;
    unsigned run_ = 0;
  };

 private:
  std::vector<std::unique_ptr<Apart<Adapter>>> shards_;
};

}  // namespace weir::bench
