#pragma once

namespace ftpl {

// Which exact number an input double represents.
enum class Notation {
  kBinary,   // itself
  kDecimal,  // the shortest decimal that rounds to it, which is the numeral that was typed
};

}  // namespace ftpl
