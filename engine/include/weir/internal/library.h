// Durations and clocks, std::function, std::unique_ptr and the classic algorithms.
//
// The rest of their four headers would take a tenth of the time to compile a push and a pop.
#pragma once

#include <cstddef>

#if __has_include(<bits/chrono.h>) && defined(__GLIBCXX__)
#include <bits/chrono.h>
#include <bits/std_function.h>
#include <bits/stl_algo.h>
#include <bits/unique_ptr.h>
#else
#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#endif
