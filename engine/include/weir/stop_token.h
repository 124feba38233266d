// The token that asks a waiting call to stop.
#pragma once

#include <version>

#if defined(__cpp_lib_jthread)
#include <stop_token>
#endif

namespace weir {

#if defined(__cpp_lib_jthread)
using StopToken = std::stop_token;
template <class Callback>
using StopCallback = std::stop_callback<Callback>;
#else
// libc++ has no std::stop_token before version 20. There, no stop is ever requested.
struct StopToken {
  [[nodiscard]] static bool stop_requested() noexcept { return false; }
};
template <class Callback>
struct StopCallback {
  StopCallback(const StopToken& /*token*/, const Callback& /*callback*/) noexcept {}
};
#endif

}  // namespace weir
