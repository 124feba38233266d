// A shared library with its own copy of the queues' code, and of their thread_local variables.
#pragma once

#include "tests/engine/family/any_queue.h"

// `queue` is AnyQueue::real_queue(). Flows and shards get the message under `key`.
extern "C" bool weir_plugin_push(weir::test::Kind kind, void* queue, const char* key, int value);
