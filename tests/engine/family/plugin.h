// A shared library with its own copy of the queues' code, and of their thread_local variables.
#pragma once

#include "tests/engine/family/any_queue.h"

namespace weir::test {

// All but the first make the queue point to the library's code.
enum class PluginCall { kPush, kPushOverdue, kTakeAndGiveBack, kDropIncoming, kReadyFd };

}  // namespace weir::test

// `queue` is AnyQueue::real_queue(). `value` is the message, which flows and shards get under
// `key`, or the new limit.
extern "C" bool weir_plugin_call(weir::test::Kind kind, void* queue, weir::test::PluginCall what,
                                 const char* key, int value);
