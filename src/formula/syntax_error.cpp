#include "formula/syntax_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "base/error.h"

namespace ftpl::formula {
namespace {

constexpr std::size_t kExcerptRadius = 50;

struct SyntaxErrorHint {
  std::string_view prefix;
  std::string_view hint;
};

constexpr SyntaxErrorHint kSyntaxErrorHints[] = {
    {",", "a comma only separates a function's arguments; write decimals with a point, as in 0.5"},
    {"=<", "write '<='"},
    {"=>", "write '>='"},
    {"=", "a formula assigns nothing; write '==' to compare"},
    {"&", "write '&&' for 'and'"},
    {"and ", "write '&&' for 'and'"},
    {"|", "write '||' for 'or', and abs(x) for an absolute value"},
    {"or ", "write '||' for 'or'"},
    {"if ", "write 'condition ? a : b'"},
    {"for ", "write sum(... for k in 1:d), with one expression before 'for'"},
    {"[", "only round brackets group, and an index follows a name, as in w[k]"},
    {"{", "only round brackets group"},
    {"\\", "write plain text, not LaTeX"},
    {"²", "write powers as x^2"},
    {"–", "this is a dash; write '-' to subtract"},
};

bool is_utf8_lead_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::size_t find_character_boundary(std::string_view text, std::size_t offset) {
  while (offset < text.size() && !is_utf8_lead_byte(text[offset])) ++offset;
  return std::min(offset, text.size());
}

std::string get_excerpt(std::string_view text, std::size_t offset) {
  if (text.size() <= 2 * kExcerptRadius) return std::string(text);
  const std::size_t begin =
      find_character_boundary(text, offset - std::min(offset, kExcerptRadius));
  const std::size_t end = find_character_boundary(text, offset + kExcerptRadius);
  return fmt::format("{}{}{}", begin > 0 ? "..." : "", text.substr(begin, end - begin),
                     end < text.size() ? "..." : "");
}

std::string_view find_hint(std::string_view remaining, std::string_view expected) {
  if (remaining.starts_with(',') && expected.ends_with("']'"))
    return "a name takes one index; write c[(i - 1) * d + j] for a matrix";
  if (remaining.starts_with("..") || expected == "'in'") return "write for k in 1:d";
  for (const SyntaxErrorHint& entry : kSyntaxErrorHints) {
    if (remaining.starts_with(entry.prefix)) return entry.hint;
  }
  const bool starts_operand =
      remaining[0] == '(' || std::isalnum(static_cast<unsigned char>(remaining[0])) != 0;
  return starts_operand && expected.starts_with("an operator") ? "write '*' to multiply" : "";
}

}  // namespace

void throw_formula_error(std::string_view text, std::string_view token, std::string_view cause) {
  const auto offset = static_cast<std::size_t>(token.data() - text.data());
  const std::string_view before = text.substr(0, offset);
  const auto line = 1 + std::ranges::count(before, '\n');
  const auto column =
      1 + std::ranges::count_if(before.substr(before.rfind('\n') + 1), is_utf8_lead_byte);
  throw_input_error("formula {:?}, {}column {}: {}", get_excerpt(text, offset),
                    line > 1 ? fmt::format("line {}, ", line) : "", column, cause);
}

void throw_unexpected_token(std::string_view text, std::string_view token,
                            std::string_view expected) {
  const std::string_view remaining =
      text.substr(static_cast<std::size_t>(token.data() - text.data()));
  if (remaining.empty())
    throw_formula_error(text, token, fmt::format("expected {}, but the formula ends", expected));
  const std::string_view hint = find_hint(remaining, expected);
  throw_formula_error(text, token,
                      fmt::format("expected {}, found {:?}{}{}", expected,
                                  remaining.substr(0, find_character_boundary(remaining, 1)),
                                  hint.empty() ? "" : ": ", hint));
}

}  // namespace ftpl::formula
