// The quick, seeded form of fuzzing that ordinary tests run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::test {

// `sample` with a few bytes or spans changed, removed, repeated or cut off. The same seed gives
// the same text everywhere.
std::string mutate(std::string_view sample, std::uint64_t seed);

// `quick`, times $WEIR_FUZZ_SCALE where that is set for a longer run.
std::uint64_t fuzz_rounds(std::uint64_t quick);

}  // namespace weir::test
