// Random programs with a fixed seed. RC_PARAMS chooses another.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <cstdlib>

namespace weir::test {

inline std::uint64_t below(std::uint64_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, bound));
}

template <class Program>
bool holds_in_random_programs() {
  setenv("RC_PARAMS", "seed=1 max_success=150 noshrink=1", /*overwrite=*/0);
  return rc::check([] {
    Program program;
    for (int step = 0; step < 300; ++step) program.step();
  });
}

}  // namespace weir::test
