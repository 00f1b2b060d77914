// Result, and the serialization of its entries.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ftpl/result.h"

namespace ftpl {

// Serializes as CBOR, which unlike JSON text preserves non-finite doubles.
std::string serialize_json(const Json& json);
Json deserialize_json(const std::string& bytes);

}  // namespace ftpl
