// Reads the names of weir's cases, FAMILY/STRATEGY/THREADS/PAYLOAD[/VARIANT...]. A name of another
// shape is no error: it is shown as it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::report {

inline std::string_view family_of(std::string_view name) { return name.substr(0, name.find('/')); }

// The name less its family, or all of it if nothing else is left.
std::string_view within_family(std::string_view name);

// A working case or one of the main flat-out ones, with the smallest payload.
bool is_basic_case(std::string_view name);

// The kind of load that a case stands for, in a few words; a family that is new here is a kind of
// its own. Empty for a case that measures a feature or a single step rather than a load.
std::string kind_of_load(std::string_view name);

// A point of a curve, which curves.h draws.
bool is_curve_case(std::string_view name);
// Its only peer is the same feature behind a mutex.
bool is_feature_case(std::string_view name);
// What the cases of one curve share: "scaling/drop-oldest/4p1c/8B/overload" gives "in overload".
std::string setting_of_curve(std::string_view name);

// "stream/reject/4p1c/8B" is "a stream: 4 producers, 1 consumer".
std::string case_in_words(std::string_view name);

// A case's place among those whose names differ from it in one number.
struct ScalingPoint {
  std::string series{};  // the name, with N for that number
  std::string counts{};  // what the number counts
  double number = 0;
};

// "stream/reject/1p1c/8B" belongs to the series NpNc, Np1c and 1pNc.
std::vector<ScalingPoint> scaling_points_of(std::string_view name);

}  // namespace weir::tool::report
