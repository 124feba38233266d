// Works out the expressions of an Azure Resource Manager template, as far as its files settle them.
#pragma once

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"
#include "tools/weir/brokers/common/document.h"

namespace weir::tool::azure {

// The values in a parameters file, by name.
absl::StatusOr<io::Json> read_parameters(const brokers::Document& file);

// Fails on a parameter that the template does not declare, as a deployment does.
absl::Status check_declared(const io::Json& parameters, const brokers::Document& file);

// The document with each expression replaced by its value, or else by unsettled() with the reason.
// Of a template, only the resources are kept.
io::Json resolve_template(const io::Json& document, const io::Json& parameters);

}  // namespace weir::tool::azure
