// The keys of a broker's settings, and what to say of one that is not among them.
#pragma once

#include <vector>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/brokers/common/explanation.h"

namespace weir::tool::azure {

// Whether the object has a key that only a broker's settings have, or a misspelling of one.
bool has_broker_keys(const io::Json& object);

// Reports keys that are misspelt or in the wrong place. Other unknown keys are passed over, since
// Azure adds settings that have no bearing on queueing.
void report_stray_keys(const io::Field& settings, std::vector<brokers::Finding>& findings);

}  // namespace weir::tool::azure
