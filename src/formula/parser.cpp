// A parsing expression grammar (PEGTL). It never backtracks over an action: once a token is
// consumed, the rest of its rule either matches or throws InputError.
#include "formula/parser.h"

#include <algorithm>
#include <tao/pegtl.hpp>
#include <utility>
#include <vector>

#include "base/error.h"
#include "formula/syntax_error.h"
#include "formula/tree_builder.h"

namespace ftpl::formula {
namespace {
namespace grammar {

using namespace tao::pegtl;

// A string as a template argument.
template <std::size_t kSize>
struct FixedString {
  constexpr FixedString(const char (&text)[kSize]) { std::copy_n(text, kSize, characters); }
  char characters[kSize]{};
};

struct State {
  std::string_view text;
  TreeBuilder builder;
  int depth = 0;
  std::vector<std::string_view> relation_symbols{};  // operators of the unfinished comparisons
  // These describe the most recently parsed comparison.
  std::string_view right_side{};
  ComparisonSides sides{};
  std::size_t comparison_tree_size = 0;
  // The unfinished calls: each function's name, and the operand count before its arguments.
  std::vector<std::pair<std::string_view, std::size_t>> calls{};
  // The array names of the unfinished subscripts, and the indices of the unfinished comprehensions.
  std::vector<std::string_view> pending_names{};
};

// Rules that consume no input and exist only for their actions.
template <FixedString kExpected>
struct Expected : success {};
template <FixedString kCause>
struct SyntaxError : success {};
template <FixedString kOperation>
struct Apply : success {};
template <int kChange>
struct Nest : success {};

struct Whitespace : star<sor<space, utf8::one<0xA0, 0x2009, 0x202F>>> {};
template <class... Spellings>
struct Token : seq<sor<Spellings...>, Whitespace> {};
template <class Rule>
struct Nested : seq<Nest<1>, Rule, Nest<-1>> {};
template <class Sign, class Operand, FixedString kOperation>
struct Operation : seq<Sign, Operand, Apply<kOperation>> {};

struct Digits : plus<digit> {};
struct Numeral : seq<sor<seq<Digits, opt<one<'.'>, star<digit>>>, seq<one<'.'>, Digits>>,
                     opt<one<'e', 'E'>, opt<one<'+', '-'>>, Digits>> {};
// Also accented Latin, Greek and Cyrillic letters, which a data file's column names may have.
struct Letter
    : sor<identifier_first, utf8::ranges<0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x24F, 0x386, 0x52F>> {};
struct Name : seq<Letter, star<sor<Letter, digit>>> {};
struct ValueName : Name {};
struct FunctionName : Name {};
struct PendingName : Name {};
template <char... kLetters>
struct Keyword : Token<seq<string<kLetters...>, not_at<sor<Letter, digit>>>> {};

struct Expression;
struct Signed;
struct Open : Token<one<'('>> {};
struct Close : sor<Token<one<')'>>, Expected<"an operator or ')'">> {};
struct Minus : Token<one<'-'>, utf8::one<0x2212>> {};
struct Plus : Token<one<'+'>> {};
struct Times : Token<one<'*'>, utf8::one<0xB7, 0xD7, 0x22C5>> {};

struct Colon : sor<Token<one<':'>>, Expected<"an operator or ':'">> {};
struct For : Keyword<'f', 'o', 'r'> {};
struct ForClause
    : seq<For, sor<Token<PendingName>, Expected<"the name of an index">>,
          sor<Keyword<'i', 'n'>, Expected<"'in'">>, Nested<Expression>, Colon, Nested<Expression>,
          sor<not_at<For>, SyntaxError<"a comprehension has one 'for': write "
                                       "sum(sum(... for j in 1:i) for i in 1:d)">>,
          Close> {};
struct OtherArguments : seq<star<Token<one<','>>, Nested<Expression>>, Close> {};
struct Call : seq<at<Name, Whitespace, one<'('>>, Token<FunctionName>, Open, Nested<Expression>,
                  sor<ForClause, OtherArguments>> {};
struct Subscript : seq<at<Name, Whitespace, one<'['>>, Token<PendingName>, Token<one<'['>>,
                       Nested<Expression>, sor<Token<one<']'>>, Expected<"an operator or ']'">>> {};
struct Atom : sor<Token<Numeral>, Call, Subscript, Token<ValueName>,
                  seq<Open, Nested<Expression>, Close>, Expected<"a number, a name or '('">> {};
struct Power : seq<Atom, opt<Operation<Token<one<'^'>, two<'*'>>, Nested<Signed>, "pow">>> {};
struct Signed
    : sor<Operation<Minus, Nested<Signed>, "-x">, Operation<Token<one<'!'>>, Nested<Signed>, "!x">,
          seq<Plus, Nested<Signed>>, Power> {};
struct Product
    : seq<Signed, star<sor<Operation<Times, Signed, "*">, Operation<Token<one<'/'>>, Signed, "/">,
                           Operation<Token<one<'%'>>, Signed, "mod">>>> {};
struct Sum
    : seq<Product, star<sor<Operation<Plus, Product, "+">, Operation<Minus, Product, "-">>>> {};

struct RelationSymbol : sor<string<'<', '='>, string<'>', '='>, string<'!', '='>, two<'='>,
                            one<'<', '>'>, utf8::one<0x2260, 0x2264, 0x2265>> {};
struct Compare : seq<RelationSymbol> {};
struct RightSide : seq<Sum> {};
struct Unchained
    : sor<not_at<RelationSymbol>, SyntaxError<"comparisons do not chain: write a < b && b < c">> {};
struct Comparison : seq<Sum, opt<Token<Compare>, RightSide, Unchained>> {};
struct Conjunction : seq<Comparison, star<Operation<Token<two<'&'>>, Comparison, "&&">>> {};
struct Disjunction : seq<Conjunction, star<Operation<Token<two<'|'>>, Conjunction, "||">>> {};
struct Branches : seq<Nested<Expression>, Colon, Nested<Expression>> {};
struct Expression : seq<Disjunction, opt<Operation<Token<one<'?'>>, Branches, "?:">>> {};
struct CompleteFormula : seq<Whitespace, Expression, sor<eof, Expected<"an operator or the end">>> {
};

struct RelationSpelling {
  std::string_view symbol;
  std::string_view function;
  Relation relation;
};
constexpr RelationSpelling kRelations[] = {
    {"<", "<", Relation::kLess},           {"<=", "<=", Relation::kLessEqual},
    {"≤", "<=", Relation::kLessEqual},     {">", ">", Relation::kGreater},
    {">=", ">=", Relation::kGreaterEqual}, {"≥", ">=", Relation::kGreaterEqual},
    {"==", "==", Relation::kEqual},        {"!=", "!=", Relation::kNotEqual},
    {"≠", "!=", Relation::kNotEqual}};

std::string_view trim_trailing_whitespace(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// Semantic actions. `token` is the text that the rule matched.
template <FixedString kExpected>
void run_action(const Expected<kExpected>& /*rule*/, std::string_view token, State& state) {
  throw_unexpected_token(state.text, token, kExpected.characters);
}

template <FixedString kCause>
void run_action(const SyntaxError<kCause>& /*rule*/, std::string_view token, State& state) {
  throw_formula_error(state.text, token, kCause.characters);
}

template <FixedString kOperation>
void run_action(const Apply<kOperation>& /*rule*/, std::string_view /*token*/, State& state) {
  state.builder.apply(kOperation.characters);
}

template <int kChange>
void run_action(const Nest<kChange>& /*rule*/, std::string_view token, State& state) {
  state.depth += kChange;
  if (state.depth > kMaxNestingDepth) {
    throw_formula_error(state.text, token,
                        fmt::format("nested more than {} levels deep", kMaxNestingDepth));
  }
}

void run_action(const Numeral& /*rule*/, std::string_view token, State& state) {
  state.builder.push_numeral(token);
}

void run_action(const ValueName& /*rule*/, std::string_view token, State& state) {
  state.builder.push_name(token);
}

void run_action(const FunctionName& /*rule*/, std::string_view token, State& state) {
  state.calls.emplace_back(token, state.builder.operand_count());
}

void run_action(const PendingName& /*rule*/, std::string_view token, State& state) {
  state.pending_names.push_back(token);
}

void run_action(const Subscript& /*rule*/, std::string_view /*token*/, State& state) {
  state.builder.apply_subscript(state.pending_names.back());
  state.pending_names.pop_back();
}

void run_action(const ForClause& /*rule*/, std::string_view /*token*/, State& state) {
  state.builder.apply_comprehension(state.calls.back().first, state.pending_names.back());
  state.calls.pop_back();
  state.pending_names.pop_back();
}

void run_action(const Atom& /*rule*/, std::string_view token, State& state) {
  state.builder.set_text(trim_trailing_whitespace(token));
}

void run_action(const Signed& /*rule*/, std::string_view token, State& state) {
  state.builder.set_text(trim_trailing_whitespace(token));
}

void run_action(const OtherArguments& /*rule*/, std::string_view /*token*/, State& state) {
  const auto [name, operands_before] = state.calls.back();
  state.calls.pop_back();
  state.builder.call(name, state.builder.operand_count() - operands_before);
}

void run_action(const Compare& /*rule*/, std::string_view token, State& state) {
  state.relation_symbols.push_back(token);
}

void run_action(const RightSide& /*rule*/, std::string_view token, State& state) {
  state.right_side = token;
}

void run_action(const Comparison& /*rule*/, std::string_view token, State& state) {
  // An operator that precedes `token` belongs to an outer comparison.
  if (state.relation_symbols.empty() || state.relation_symbols.back().data() < token.data()) return;
  const std::string_view symbol = state.relation_symbols.back();
  state.relation_symbols.pop_back();
  const RelationSpelling& spelling =
      *std::ranges::find(kRelations, symbol, &RelationSpelling::symbol);
  state.builder.apply(spelling.function);
  state.sides = {trim_trailing_whitespace({token.data(), symbol.data()}),
                 trim_trailing_whitespace(state.right_side), spelling.relation};
  state.comparison_tree_size = state.builder.tree().size();
}

template <class Rule>
struct Action : nothing<Rule> {};

template <class Rule>
  requires requires(State& state) { run_action(Rule(), std::string_view(), state); }
struct Action<Rule> {
  template <class Input>
  static void apply(const Input& input, State& state) {
    run_action(Rule(), input.string_view(), state);
  }
};

}  // namespace grammar
}  // namespace

ParsedFormula parse(std::string_view text, const FormulaSymbols& symbols) {
  if (text.size() > kMaxFormulaBytes) {
    throw_input_error("formula of {} bytes: expected at most {}", text.size(), kMaxFormulaBytes);
  }
  grammar::State state{text, TreeBuilder(text, symbols)};
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(text.data(), text.size(), "");
  tao::pegtl::parse<grammar::CompleteFormula, grammar::Action>(input, state);
  const SyntaxTree& tree = state.builder.tree();
  if (state.comparison_tree_size != tree.size()) return {tree, std::nullopt};
  return {tree, state.sides};
}

}  // namespace ftpl::formula
