// How this program was built. The definitions are generated, in an object of their own, so that a
// new commit recompiles nothing else.
#pragma once

namespace weir::bench {

const char* build_compiler() noexcept;
const char* build_flags() noexcept;
const char* build_commit() noexcept;

}  // namespace weir::bench
