// A queue that the program shares with a library which it loads and unloads.
#include <dlfcn.h>

#include "tests/engine/family/family.h"
#include "tests/engine/family/message.h"
#include "tests/engine/family/plugin.h"
#include "tests/engine/spill/child.h"
#include "tests/support/threads.h"

namespace weir::test {
namespace {

WEIR_FAMILY_SUITE(Plugin, in_memory());

class Library {
 public:
  ~Library() {
    dlclose(handle_);
    EXPECT_EQ(dlopen(WEIR_TEST_PLUGIN, RTLD_NOW | RTLD_NOLOAD) != nullptr, is_pointed_to_)
        << "whether it is still loaded";
  }

  void call(Kind kind, AnyQueue& queue, PluginCall what, int value, const char* key = kKey.data()) {
    const auto code =
        reinterpret_cast<decltype(&weir_plugin_call)>(dlsym(handle_, "weir_plugin_call"));
    ASSERT_NE(code, nullptr) << "cannot load " << WEIR_TEST_PLUGIN;
    EXPECT_TRUE(code(kind, queue.real_queue(), what, key, value));
    is_pointed_to_ = is_pointed_to_ || what != PluginCall::kPush;
  }
  void push(Kind kind, AnyQueue& queue, const char* key, const Ints& values) {
    for (const int value : values) call(kind, queue, PluginCall::kPush, value, key);
  }

 private:
  void* handle_ = dlopen(WEIR_TEST_PLUGIN, RTLD_NOW);
  bool is_pointed_to_ = false;
};

// Each runs in a child, since a pointer into an unloaded library ends the process.

TEST_P(Plugin, AThreadsOrderHoldsAcrossTheProgramAndTheLibrary) {
  in_child([] {
    Library library;
    const auto queue = make();
    // So that the two copies of the code do not meet their threads in the same order.
    std::jthread([&] { queue->push(0, kIntBytes); }).join();
    EXPECT_EQ(queue->try_pop(), 0);
    for (int value = 1; value < 200; value += 2) {
      queue->push(value, kIntBytes);
      library.push(GetParam(), *queue, kKey.data(), {value + 1});
    }
    EXPECT_EQ(drain(*queue), range(1, 200));
  });
}

TEST_P(Plugin, WhatItPushedOutlivesIt) {
  in_child([] {
    auto queue = make({.max_count = 1000, .overflow = Overflow::kDropOldest});
    Library().push(GetParam(), *queue, "its own", range(1, 1001));
    queue->take({500})->commit(400);
    queue->set_limits({.max_count = 550, .overflow = Overflow::kDropOldest});
    in_child([&] { EXPECT_EQ(queue->try_pop(), 452); });
    EXPECT_EQ(drain(*queue), range(452, 1001));
    queue->shrink();
  });
}

TEST_P(Plugin, AThreadThatPushedThroughItMayEndAfterIt) {
  in_child([] {
    const auto queue = make();
    std::optional<Library> library(std::in_place);
    Stall thread([&] {
      library->push(GetParam(), *queue, kKey.data(), {1});
      Stall::here();
      queue->push(2, kIntBytes);
    });
    ASSERT_TRUE(thread.is_reached());
    library.reset();
    thread.finish();
    EXPECT_EQ(drain(*queue), range(1, 2));
  });
}

TEST_P(Plugin, AFeatureThatItWasTheFirstToUseOutlivesIt) {
  const auto after = [](PluginCall what, int value, auto check) {
    in_child([&] {
      const auto queue = make();
      queue->push(1, kIntBytes);
      Library().call(GetParam(), *queue, what, value);
      check(*queue);
    });
  };
  after(PluginCall::kPushOverdue, 2, [](AnyQueue& queue) { EXPECT_EQ(drain(queue), Ints{1}); });
  after(PluginCall::kTakeAndGiveBack, 0, [](AnyQueue& queue) { EXPECT_EQ(drain(queue), Ints{1}); });
  after(PluginCall::kReadyFd, 0, [](AnyQueue& queue) { EXPECT_EQ(drain(queue), Ints{1}); });
  after(PluginCall::kDropIncoming, 0, [](AnyQueue& queue) {
    queue.push(2, kIntBytes);
    EXPECT_EQ(queue.stats().dropped, 1);
  });
}

}  // namespace
}  // namespace weir::test
