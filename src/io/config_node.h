// A TOML document as a tree of nodes, each with its file, line and key. For a value of the wrong
// type or range, every accessor throws InputError with that source location.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/error_context.h"
#include "io/table.h"

namespace ftpl {

class ConfigNode {
 public:
  // Messages begin with `name`, and paths are relative to `base_directory`.
  static ConfigNode parse(std::string_view toml, const std::string& name,
                          const std::filesystem::path& base_directory);
  static ConfigNode load(const std::filesystem::path& path);

  // Programmatic construction. Each node begins as an empty section. Adding a child invalidates
  // references to its siblings.
  static ConfigNode make_empty_root(const std::string& name);
  ConfigNode& add_entry(const std::string& name);
  void make_list() { value_ = List{}; }
  ConfigNode& add_item();
  void set(std::int64_t number) { value_ = number; }
  void set_boolean(bool value) { value_ = value; }
  void set(double number) { value_ = number; }
  void set(std::string text) { value_ = std::move(text); }
  // In-memory contents, accepted wherever a file name is.
  void set(FileBytes contents) { value_ = std::move(contents); }

  // Whether this node's numbers denote decimals (Notation::kDecimal). The default is true, except
  // for in-memory file contents.
  void set_decimal(bool is_decimal) { is_decimal_ = is_decimal; }
  bool is_decimal() const {
    return is_decimal_.value_or(!std::holds_alternative<FileBytes>(value_));
  }

  // Makes later reads copy files instead of streaming them, so that objects built from them are
  // unaffected by later modifications.
  void copy_files() { source_->copy_files = true; }

  // "problem.toml, line 4, domain.size"
  std::string source_location() const;
  // The last part of the key.
  const std::string& name() const { return name_; }
  [[noreturn]] void throw_error(std::string_view reason) const;
  [[noreturn]] void throw_unexpected_value(std::string_view expectation) const;

  // Calls `function`, and prefixes the message of any InputError with source_location().
  template <typename Function>
  auto with_source_location(const Function& function) const {
    return with_error_context(source_location(), function);
  }

  // Covers the names and values of this subtree, but not the contents of files that it names.
  std::uint64_t compute_digest() const;

  bool is_text() const { return std::holds_alternative<std::string>(value_); }
  bool is_list() const { return std::holds_alternative<List>(value_); }
  bool is_boolean() const { return std::holds_alternative<bool>(value_); }
  bool is_section() const { return std::holds_alternative<Section>(value_); }

  bool boolean() const;
  double number() const;  // finite
  // Also accepts a float with an integer value, such as 1e6.
  std::size_t get_integer(std::size_t min_value, std::size_t max_value) const;
  const std::string& text() const;
  // The index of text() in `choices`.
  std::size_t choice(const std::vector<std::string>& choices) const;
  std::filesystem::path path() const;
  FileBytes file(FileAccessMode access_mode = FileAccessMode::kStreamed) const;
  const std::vector<ConfigNode>& list() const;
  // Reads a file name, a section with `file` and layout keys, or inline rows.
  NumericTable table(const TableHints& hints = {},
                     FileAccessMode access_mode = FileAccessMode::kStreamed) const;

  // The remaining methods require a section. Entries are in source order.
  const std::vector<ConfigNode>& entries() const;
  void check_allowed_keys(const std::vector<std::string>& keys) const;
  const ConfigNode* find(std::string_view key) const;
  const ConfigNode& require(std::string_view key) const;
  // Returns the entry for the one of `keys` that is present. Throws InputError for none or several.
  const ConfigNode& require_one_of(const std::vector<std::string>& keys) const;
  // Throws InputError if any of `keys` is present, reporting a conflict with `chosen`.
  void check_absent_keys(const std::vector<std::string>& keys, const ConfigNode& chosen) const;

 private:
  friend class TomlConverter;

  struct Source {
    std::string name;
    std::filesystem::path base_directory;
    bool copy_files = false;
  };
  struct List {};
  struct Section {};
  struct Other {
    std::string description;
  };

  std::string describe_value() const;
  Matrix read_inline_rows(std::size_t expected_columns) const;

  std::shared_ptr<Source> source_;
  std::size_t line_ = 0;  // 0 in memory
  std::optional<bool> is_decimal_;
  std::string key_;
  std::string name_;
  std::variant<Section, List, std::int64_t, double, std::string, FileBytes, Other, bool> value_;
  std::vector<ConfigNode> children_;
};

// The table of a command-line option: a file's name, or `{ file = ..., ... }` as in a problem file.
NumericTable read_table_option(const std::string& option, const std::string& text,
                               const TableHints& hints);

}  // namespace ftpl
