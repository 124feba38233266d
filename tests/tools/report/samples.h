// Saved results for the report's tests. The benchmark figures are made up.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/scratch.h"

namespace weir::tool::report {

// Markup, a formula and a table's separator, as a user's name might hold them.
inline constexpr std::string_view kAwkwardName =
    "=1+1|</title></svg><script>alert(1)</script><img src=x>[a](b) & \"q\"";

// What `weir run` saves. weir takes 10 ns in the pair cases and 40 ns in the stream one; the peer
// takes 20 ns in all. Every time is multiplied by `scale`.
std::string run_sample(std::string_view cpu, std::string_view peer, double scale = 1);

// data/sweep-v1.json, with its workload and first strategy renamed if a name is given.
std::string sweep_sample(std::string_view name = {});

// One benchmark that goes from 100 ns to 150 ns at commit c20.
std::string history_sample(std::string_view name);

// Writes each text to a file, runs `weir report` on them and returns what it wrote. Throws on
// failure.
std::string report_of(const std::vector<std::string>& inputs, std::string_view extension,
                      std::vector<std::string> flags = {});

}  // namespace weir::tool::report
