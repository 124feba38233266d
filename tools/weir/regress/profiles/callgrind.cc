#include "tools/weir/regress/profiles/callgrind.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::gate {
namespace {

// An instruction, and the function that callgrind puts it in. The address is within its object.
struct Place {
  std::string_view object;
  std::string_view function;
  std::uint64_t address = 0;
};

struct OwnCost {
  Place place;
  double instructions = 0;
};

struct Call {
  Place from{};
  Place to{};
  double count = 0;  // 0 for one that began before the dump, and has not ended.
};

struct Records {
  std::string_view trigger;
  std::vector<OwnCost> costs;
  std::vector<Call> calls;
};

std::uint64_t address_in(std::string_view word) {
  if (word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t address = 0;
  std::from_chars(word.data(), word.data() + word.size(), address, 16);
  return address;
}

// "ob=" and "fn=" name an object and a function, and a line "ADDRESS COST" gives its own cost.
// After "cob=", "cfn=" and "calls=COUNT TARGET", such a line gives the place of the call instead.
Records records_of(std::string_view text) {
  Records records;
  Place here;
  Place callee;
  bool in_call = false;
  for (std::string_view line : io::split(text, '\n')) {
    const auto after = [&line](std::string_view key) {
      const bool found = line.starts_with(key);
      if (found) line.remove_prefix(key.size());
      return found;
    };
    if (after("desc: Trigger: ")) {
      records.trigger = line;
    } else if (after("ob=")) {
      here.object = line;
    } else if (after("fn=")) {
      here.function = line;
    } else if (after("cob=")) {
      callee.object = line;
    } else if (after("cfn=")) {
      callee.function = line;
    } else if (after("calls=")) {
      if (callee.object.empty()) callee.object = here.object;
      callee.address = address_in(line.substr(line.find(' ') + 1));
      records.calls.push_back(
          {.to = callee, .count = io::parse_number(line.substr(0, line.find(' '))).value_or(0)});
      callee.object = {};
      in_call = true;
    } else if (line.starts_with('0')) {
      here.address = address_in(line);
      if (std::exchange(in_call, false)) {
        records.calls.back().from = here;
      } else {
        records.costs.push_back(
            {here, io::parse_number(line.substr(line.rfind(' ') + 1)).value_or(0)});
      }
    }
  }
  return records;
}

// Where functions lie, as the targets of calls show it. Callgrind names those by their address.
class FunctionMap {
 public:
  explicit FunctionMap(const std::vector<Call>& calls) {
    for (const Call& call : calls) {
      const Place& to = call.to;
      anywhere_[to.address] = by_object_[to.object][to.address] = to.function;
      std::uint64_t& start =
          starts_.try_emplace({to.object, to.function}, to.address).first->second;
      start = std::min(start, to.address);
    }
  }

  bool is_start(const Place& target) const {
    return starts_.at({target.object, target.function}) == target.address;
  }

  // After a missed return the object may be wrong too, so the nearest target in any object decides.
  std::string_view function_at(const Place& place) const {
    constexpr std::uint64_t kLargestFunctionBytes = 1 << 16;
    if (!starts_.contains({place.object, place.function})) return place.function;
    const auto* own = last_up_to(by_object_.at(place.object), place.address);
    if (own != nullptr && own->second == place.function &&
        place.address - own->first < kLargestFunctionBytes) {
      return place.function;
    }
    const auto* nearest = last_up_to(anywhere_, place.address);
    return nearest != nullptr ? nearest->second : place.function;
  }

 private:
  using Targets = std::map<std::uint64_t, std::string_view>;

  static const Targets::value_type* last_up_to(const Targets& targets, std::uint64_t address) {
    const auto next = targets.upper_bound(address);
    return next == targets.begin() ? nullptr : &*std::prev(next);
  }

  Targets anywhere_;
  std::map<std::string_view, Targets> by_object_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> starts_;
};

bool allocates(std::string_view function) {
  constexpr std::array<std::string_view, 6> kAllocators{
      "malloc", "calloc", "realloc", "memalign", "posix_memalign", "aligned_alloc"};
  return std::ranges::count(kAllocators, function.substr(0, function.find('@'))) > 0;
}

}  // namespace

double Profile::total() const {
  double sum = 0;
  for (const auto& [name, cost] : functions) sum += cost;
  return sum;
}

std::vector<std::string> callgrind_command(const std::string& folder,
                                           const std::vector<std::string>& triggers) {
  // From 1.9.5, Google Benchmark begins by running the program again.
  std::vector<std::string> words{"env",
                                 "WEIR_DUMPS=" + folder,
                                 "valgrind",
                                 "--quiet",
                                 "--vgdb=no",
                                 "--tool=callgrind",
                                 "--trace-children=yes",
                                 "--dump-instr=yes",
                                 "--dump-line=no",
                                 "--compress-strings=no",
                                 "--compress-pos=no",
                                 "--separate-recs=1",
                                 "--callgrind-out-file=%q{WEIR_DUMPS}/dump"};
  words.insert(words.end(), triggers.begin(), triggers.end());
  return words;
}

std::vector<Dump> read_dumps(const std::string& folder) {
  std::vector<Dump> dumps;
  while (true) {
    const auto text = io::read_bytes(io::cat(folder, "/dump.", dumps.size() + 1));
    if (!text.ok()) return dumps;
    dumps.push_back(parse_dump(*text));
  }
}

Dump parse_dump(std::string_view text) {
  const Records records = records_of(text);
  const FunctionMap map(records.calls);
  Dump dump{.trigger = std::string(records.trigger)};
  for (const OwnCost& cost : records.costs) {
    dump.profile.functions[std::string(map.function_at(cost.place))] += cost.instructions;
  }
  for (const Call& call : records.calls) {
    if (call.count == 0 || !map.is_start(call.to)) continue;
    dump.called.emplace(call.to.function);
    if (allocates(call.to.function) && !allocates(map.function_at(call.from))) {
      dump.profile.allocations += call.count;
    }
  }
  return dump;
}

}  // namespace weir::tool::gate
