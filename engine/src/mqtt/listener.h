// Runs the user's on_loss, and makes it safe for that function to throw or to publish.
//
// It runs under the broker's locks, so that a backlog on disk is reported one message at a time
// and never gathered in memory. What it publishes therefore waits for the end of the call.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "broker/unfinished_calls.h"
#include "weir/mqtt/options.h"
#include "weir/mqtt/results.h"

namespace weir::mqtt::internal {

class Listener {
 public:
  using OnLoss = std::function<void(const Loss&)>;
  using Publish = std::function<PublishResult(std::string_view topic, std::string_view payload,
                                              const PublishOptions& options)>;

  // Spans each public call that can lose a message, outside all of its locks.
  class Call {
   public:
    explicit Call(Listener& listener) noexcept : listener_(listener) {
      if (listener.is_set()) open();
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      if (open_) finish();
    }

   private:
    friend class Listener;

    struct Deferred {
      std::string topic;
      std::string payload;
      std::string tag;
      PublishOptions options;
    };

    void open() noexcept;
    void finish() noexcept;
    void publish(Deferred& message) noexcept;

    Listener& listener_;
    bool open_ = false;
    bool holds_locks_ = true;
    Call* outer_ = nullptr;  // One that on_loss made this from, perhaps on another broker.
    std::list<Deferred> deferred_;
    std::optional<weir::internal::UnfinishedCalls::Entry> unfinished_;
  };

  Listener(const OnLoss& on_loss, Publish publish)
      : on_loss_(on_loss), publish_(std::move(publish)) {}

  [[nodiscard]] bool is_set() const noexcept { return static_cast<bool>(on_loss_); }
  void report(const Loss& loss) noexcept;
  [[nodiscard]] std::uint64_t exceptions() const noexcept { return exceptions_; }

  // For a publish from within on_loss, its answer. Otherwise nothing, and nothing is done.
  std::optional<PublishResult> publish_if_nested(std::string_view topic, std::string_view payload,
                                                 const PublishOptions& options);
  // Whether this thread's call has messages to publish, and so should not go to sleep.
  [[nodiscard]] bool has_deferred() const noexcept;

  void wait_for_deferred() const noexcept { unfinished_.wait(); }

 private:
  [[nodiscard]] Call* current_call() const noexcept;

  const OnLoss& on_loss_;
  const Publish publish_;
  std::atomic<std::uint64_t> exceptions_{0};
  weir::internal::UnfinishedCalls unfinished_;
};

}  // namespace weir::mqtt::internal
