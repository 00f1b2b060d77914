#include "io/config_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/serialization.h"
#include "base/spelling_suggestion.h"

namespace ftpl {

std::uint64_t ConfigNode::compute_digest() const {
  std::uint64_t combined = digest_values(name_, value_.index());
  if (const auto* integer = std::get_if<std::int64_t>(&value_))
    combined = digest_values(combined, *integer);
  if (const auto* real = std::get_if<double>(&value_)) combined = digest_values(combined, *real);
  if (is_boolean()) combined = digest_values(combined, boolean());
  if (is_text()) combined = digest_values(combined, text());
  if (const auto* contents = std::get_if<FileBytes>(&value_)) {
    combined = digest_values(combined, ftpl::compute_digest(contents->bytes));
  }
  for (const ConfigNode& child : children_)
    combined = digest_values(combined, child.compute_digest());
  return combined;
}

ConfigNode ConfigNode::make_empty_root(const std::string& name) {
  ConfigNode root;
  root.source_ = std::make_shared<Source>(Source{name, {}});
  return root;
}

ConfigNode& ConfigNode::add_item() {
  ConfigNode& item = children_.emplace_back();
  item.source_ = source_;
  item.key_ = key_;
  return item;
}

ConfigNode& ConfigNode::add_entry(const std::string& name) {
  ConfigNode& entry = add_item();
  entry.name_ = name;
  entry.key_ += (key_.empty() ? "" : ".") + name;
  return entry;
}

std::string ConfigNode::source_location() const {
  if (key_.empty()) return source_->name;
  if (line_ == 0) return fmt::format("{}, {}", source_->name, key_);
  return fmt::format("{}, line {}, {}", source_->name, line_, key_);
}

void ConfigNode::throw_error(std::string_view reason) const {
  throw_input_error("{}: {}", source_location(), reason);
}

void ConfigNode::throw_unexpected_value(std::string_view expectation) const {
  throw_error(fmt::format("expected {}, found {}", expectation, describe_value()));
}

std::string ConfigNode::describe_value() const {
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value_)) return fmt::format("{}", *real);
  if (const auto* other = std::get_if<Other>(&value_)) return other->description;
  if (std::holds_alternative<FileBytes>(value_)) return "an array";
  if (is_boolean()) return boolean() ? "true" : "false";
  if (is_text()) return "the text " + quote_excerpt(text());
  return is_list() ? fmt::format("a list of {}", children_.size()) : "a section";
}

bool ConfigNode::boolean() const {
  if (!is_boolean()) throw_unexpected_value("true or false");
  return std::get<bool>(value_);
}

double ConfigNode::number() const {
  if (const auto* integer = std::get_if<std::int64_t>(&value_))
    return static_cast<double>(*integer);
  const auto* real = std::get_if<double>(&value_);
  if (real == nullptr || !std::isfinite(*real)) throw_unexpected_value("a finite number");
  return *real;
}

std::size_t ConfigNode::get_integer(std::size_t min_value, std::size_t max_value) const {
  std::int64_t value = -1;
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) value = *integer;
  const auto* real = std::get_if<double>(&value_);
  if (real != nullptr && std::abs(*real) <= 0x1p53 && *real == std::floor(*real)) {
    value = static_cast<std::int64_t>(*real);
  }
  if (std::cmp_less(value, min_value) || std::cmp_greater(value, max_value)) {
    throw_unexpected_value(fmt::format("a whole number from {} to {}", min_value, max_value));
  }
  return static_cast<std::size_t>(value);
}

const std::string& ConfigNode::text() const {
  if (!is_text()) throw_unexpected_value("a quoted string");
  return std::get<std::string>(value_);
}

std::size_t ConfigNode::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    throw_error(fmt::format("expected one of {}, found {}{}", fmt::join(choices, ", "),
                            quote_excerpt(text()), format_suggestion(text(), choices)));
  }
  return found - choices.begin();
}

std::filesystem::path ConfigNode::path() const {
  if (text().empty() || std::ranges::any_of(text(), [](unsigned char c) { return c < ' '; })) {
    throw_unexpected_value("a file name, with / between directories");
  }
  return source_->base_directory / text();
}

FileBytes ConfigNode::file(FileAccessMode access_mode) const {
  const std::filesystem::path name = path();
  return with_source_location([&] {
    return read_input(name, source_->copy_files ? FileAccessMode::kCopied : access_mode);
  });
}

const std::vector<ConfigNode>& ConfigNode::list() const {
  if (!is_list()) throw_unexpected_value("a list in square brackets");
  return children_;
}

const std::vector<ConfigNode>& ConfigNode::entries() const {
  if (!std::holds_alternative<Section>(value_))
    throw_unexpected_value(fmt::format("a section, [{}]", key_));
  return children_;
}

void ConfigNode::check_allowed_keys(const std::vector<std::string>& keys) const {
  for (const ConfigNode& entry : entries()) {
    if (std::ranges::contains(keys, entry.name_)) continue;
    entry.throw_error(fmt::format(
        "unknown key{}; {} takes {}", format_suggestion(entry.name_, keys),
        key_.empty() ? "the file's top level" : "[" + key_ + "]", fmt::join(keys, ", ")));
  }
}

const ConfigNode* ConfigNode::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &ConfigNode::name_);
  return found == children_.end() ? nullptr : &*found;
}

const ConfigNode& ConfigNode::require(std::string_view key) const {
  const ConfigNode* found = find(key);
  if (found == nullptr) {
    throw_error(fmt::format(
        fmt::runtime(key_.empty() ? "the section [{}] is missing" : "the key {} is missing"), key));
  }
  return *found;
}

const ConfigNode& ConfigNode::require_one_of(const std::vector<std::string>& keys) const {
  for (const ConfigNode& entry : entries()) {
    std::vector<std::string> others = keys;
    if (std::erase(others, entry.name_) == 0) continue;
    check_absent_keys(others, entry);
    return entry;
  }
  throw_error(fmt::format("expected one of the keys {}", fmt::join(keys, ", ")));
}

void ConfigNode::check_absent_keys(const std::vector<std::string>& keys,
                                   const ConfigNode& chosen) const {
  for (const std::string& key : keys) {
    if (const ConfigNode* extra = find(key)) {
      extra->throw_error(
          fmt::format("this key does not go with {}{}", chosen.name_,
                      chosen.line_ == 0 ? "" : fmt::format(", on line {}", chosen.line_)));
    }
  }
}

}  // namespace ftpl
