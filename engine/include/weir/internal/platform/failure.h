// How a failure is reported and survived, in programs with exceptions and in those without.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <new>

namespace weir::internal {

// Without exceptions it ends the program, as the standard library does, and says why.
template <class Exception, class... Arguments>
[[noreturn]] void fail_with(const Arguments&... arguments) {
#if defined(__cpp_exceptions)
  throw Exception(arguments...);
#else
  std::fprintf(stderr, "%s\n", Exception(arguments...).what());
  std::abort();
#endif
}

// False if `act` has thrown std::bad_alloc.
bool has_memory_for(auto act) {
#if defined(__cpp_exceptions)
  try {
    act();
  } catch (const std::bad_alloc&) {
    return false;
  }
#else
  act();
#endif
  return true;
}

}  // namespace weir::internal
