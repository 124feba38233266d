// Tells apart the programs behind several results, so that benchmarks which only share a name are
// never pooled. One program is built in many folders, and many programs are all called "bench".
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::results {

struct Origin {
  std::string_view executable{};  // As the results give it.
  std::string file{};             // The results' own name, without folder or extension.
  // Each benchmark's typical time. Asked for only where the paths say too little.
  std::function<std::map<std::string_view, double>()> times{};
};

// The results of one version of the code: a side of a comparison, or a commit of a history.
using Revision = std::vector<Origin>;

// A name for the program of each origin, which is the same in every version. It is the program's
// file name, after any folders that set it apart. Results with one such name are repetitions,
// unless both their file names and their contents show otherwise; they then go by their file names.
std::vector<std::vector<std::string>> name_programs(const std::vector<Revision>& versions);

}  // namespace weir::tool::results
