// The element types of binary tables.
#pragma once

namespace ftpl {

enum class ElementType {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
  kLongDouble,
};

}  // namespace ftpl
