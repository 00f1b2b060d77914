#include "results/latex/latex_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <string>

namespace ftpl {
namespace {

// Each character is followed by its source in math mode and a space.
constexpr std::string_view kLatexMathSymbols =
    R"(α\alpha β\beta γ\gamma δ\delta ε\varepsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda )"
    R"(μ\mu µ\mu ν\nu ξ\xi οo π\pi ρ\rho ς\varsigma σ\sigma τ\tau υ\upsilon φ\varphi χ\chi ψ\psi )"
    R"(ω\omega ϵ\epsilon ϕ\phi Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi )"
    R"(Ψ\Psi Ω\Omega ≤\leq ≥\geq ≠\neq ≈\approx ∞\infty ±\pm ×\times ÷\div ·\cdot −- √\surd ∑\Sigma )"
    R"(∈\in ∀\forall ∃\exists ∂\partial ∇\nabla →\rightarrow ←\leftarrow ⇒\Rightarrow ‖\| ℓ\ell )"
    R"(⟨\langle ⟩\rangle °^\circ ¹^1 ²^2 ³^3 ₀_0 ₁_1 ₂_2 ₃_3 )";

// The accented letters that LaTeX composes in its default font encoding, OT1.
bool is_composable_letter(char32_t code) {
  return code >= U'À' && code <= U'ž' &&
         !std::u32string_view(U"ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų").contains(code);
}

double get_ascii_width(char c) {
  if (std::string_view(" ijl.,:;!'|[]").contains(c)) return 0.34;
  if (std::string_view("ftrI()-").contains(c)) return 0.4;
  if (std::string_view("MW").contains(c)) return 1.03;
  if ((c >= 'A' && c <= 'Z') || std::string_view("mw<>=+%&#@").contains(c)) return 0.84;
  return std::string_view("bdhknpquvxy").contains(c) ? 0.56 : 0.5;
}

// `bytes` is one code point.
LatexText escape_code_point(std::string_view bytes) {
  // A command that ends in a letter is followed by an empty group.
  static const std::map<char32_t, std::string_view> text_commands = {
      {'\\', R"(\textbackslash{})"},
      {'{', R"(\{)"},
      {'}', R"(\})"},
      {'$', R"(\$)"},
      {'&', R"(\&)"},
      {'#', R"(\#)"},
      {'%', R"(\%)"},
      {'_', R"(\_)"},
      {'^', R"(\textasciicircum{})"},
      {'~', R"(\textasciitilde{})"},
      {'<', R"(\textless{})"},
      {'>', R"(\textgreater{})"},
      {'|', R"(\textbar{})"},
      {'"', R"(\texttt{\char34})"},
      {'`', R"(\textasciigrave{})"},
      {U'–', R"(\textendash\allowbreak{})"},
      {U'—', R"(\textemdash{})"},
      {U'…', R"(\ldots{})"},
      {U'‘', R"(\textquoteleft{})"},
      {U'’', R"(\textquoteright{})"},
      {U'“', R"(\textquotedblleft{})"},
      {U'”', R"(\textquotedblright{})"},
      {U'§', R"(\S{})"},
      {U'£', R"(\pounds{})"},
      {U'€', R"(\texteuro{})"},
      {U'\u00A0', "~"}};
  char32_t code = static_cast<unsigned char>(bytes[0]);
  if (bytes.size() > 1) code &= 0x7FU >> bytes.size();
  for (const char byte : bytes.substr(1))
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  if (code < ' ' || code == 0x7F) return {" ", get_ascii_width(' ')};
  const double width = bytes.size() == 1 ? get_ascii_width(bytes[0]) : 1;
  if (const auto command = text_commands.find(code); command != text_commands.end())
    return {std::string(command->second), width};
  if (bytes.size() == 1) return {std::string(bytes), width};
  if (const std::size_t offset = kLatexMathSymbols.find(bytes); offset != std::string_view::npos) {
    const std::string_view rest = kLatexMathSymbols.substr(offset + bytes.size());
    return {fmt::format(R"(\ensuremath{{{}}})", rest.substr(0, rest.find(' '))), width};
  }
  if (is_composable_letter(code)) return {std::string(bytes), width};
  return {fmt::format("{{[}}U+{:04X}]", static_cast<unsigned>(code)), 5.5};
}

}  // namespace

LatexText escape_latex(std::string_view text, double line_width) {
  LatexText escaped;
  double word_width = 0;
  while (!text.empty()) {
    const auto length = std::max(std::countl_one(static_cast<unsigned char>(text[0])), 1);
    const std::string_view bytes = text.substr(0, length);
    text.remove_prefix(bytes.size());
    const LatexText character = escape_code_point(bytes);
    if (character.source == " ") {
      word_width = 0;
    } else if (word_width + character.width > line_width) {
      escaped.source += R"(\allowbreak{})";
      word_width = character.width;
    } else {
      word_width += character.width;
    }
    // The \\ that ends the previous row would read a leading [ or *, even after spaces.
    const bool is_row_option = (bytes == "[" || bytes == "*") &&
                               escaped.source.find_first_not_of(' ') == std::string::npos;
    const bool is_ligature =
        (bytes == "-" || bytes == "'" || bytes == ",") && escaped.source.ends_with(bytes);
    if (is_row_option || is_ligature) escaped.source += "{}";
    escaped.source += character.source;
    escaped.width += character.width;
    escaped.word_width = std::max(escaped.word_width, word_width);
    if (bytes == "–") word_width = 0;  // its command allows a line break
  }
  return escaped;
}

LatexText convert_number_to_latex(std::string_view number) {
  const std::size_t exponent_offset = number.find('e');
  LatexText converted{std::string(number.substr(0, exponent_offset))};
  for (const char c : converted.source) converted.width += c == '-' ? 0.78 : c == '.' ? 0.28 : 0.5;
  if (number.ends_with("inf"))
    converted.source = number.starts_with('-') ? R"(-\infty)" : R"(\infty)";
  if (exponent_offset != std::string_view::npos) {
    const std::string exponent =
        std::to_string(std::stoi(std::string(number.substr(exponent_offset + 1))));
    converted.source += fmt::format(R"({{\times}}10^{{{}}})", exponent);
    converted.width += 2.1 + 0.45 * static_cast<double>(exponent.size());
  }
  converted.word_width = converted.width;
  return converted;
}

}  // namespace ftpl
