// A user's header with a generic path, which no header of ftpl may hide.
#pragma once

#include <stdexcept>

inline void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}
