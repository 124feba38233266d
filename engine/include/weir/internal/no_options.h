// `Type({})` could mean default options or a copy of a default Type, and so would not compile.
// A constructor that takes NoOptions is a better match than either.
#pragma once

namespace weir::internal {

enum class NoOptions {};

}  // namespace weir::internal
