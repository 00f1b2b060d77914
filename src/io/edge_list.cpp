#include "io/edge_list.h"

#include <fmt/format.h>

#include <cmath>

#include "base/limits.h"
#include "io/config_table.h"
#include "io/npy/npy.h"

namespace ftpl {
namespace {

std::string format_integer_node(double value, const ConfigNode& setting, std::string_view context) {
  if (value != std::floor(value) || !(std::abs(value) < 0x1p53)) {
    setting.throw_error(fmt::format(
        "{}expected a node, which is a name or a whole number of magnitude below 2^53, found {}",
        context, value));
  }
  return fmt::format("{:.0f}", value + 0.0);
}

EdgeList read_inline_edges(const ConfigNode& setting) {
  EdgeList list;
  for (const ConfigNode& edge : setting.list()) {
    if (!edge.is_list() || edge.list().size() != 2)
      edge.throw_unexpected_value(fmt::format("edge {} as [from, to]", list.edges.size() + 1));
    list.edges.push_back({read_node_name(edge.list()[0]), read_node_name(edge.list()[1])});
  }
  list.summary = {.row_count = list.edges.size(), .column_count = 2};
  return list;
}

EdgeList convert_to_edges(const NumericTable& table, const ConfigNode& setting) {
  if (table.columns() != 2) {
    setting.throw_error(fmt::format("expected a row (from, to) per edge, found {} rows of {}",
                                    table.rows(), table.columns()));
  }
  EdgeList list{{}, table.summary()};
  std::array<double, 2> nodes{};
  for (std::size_t k = 0; k < std::min(table.rows(), kMaxDimension + 1); ++k) {
    table.copy(2 * k, nodes);
    const std::string context = fmt::format("edge {}: ", k + 1);
    list.edges.push_back({format_integer_node(nodes[0], setting, context),
                          format_integer_node(nodes[1], setting, context)});
  }
  return list;
}

EdgeList read_edge_file(const ConfigNode& setting, std::span<const std::string> known_nodes) {
  const TableLayout layout = setting.is_text() ? TableLayout{} : read_table_layout(setting);
  const ConfigNode& path = setting.is_text() ? setting : setting.require("file");
  const FileBytes file = path.file(FileAccessMode::kCopied);
  EdgeList list = file.bytes.starts_with(kNpyMagic)
                      ? convert_to_edges(setting.with_source_location([&] {
                          return parse_table(file, {.columns = 2}, layout);
                        }),
                                         setting)
                      : setting.with_source_location([&] {
                          return parse_csv_edge_list(load_text_table(file), layout, known_nodes);
                        });
  list.summary.file = path.text();
  return list;
}

}  // namespace

std::string read_node_name(const ConfigNode& setting) {
  if (!setting.is_text()) return format_integer_node(setting.number(), setting, "");
  if (setting.text().empty()) setting.throw_unexpected_value("the name of a node");
  return normalize_node_name(setting.text());
}

EdgeList read_edge_list(const ConfigNode& setting, std::span<const std::string> known_nodes) {
  EdgeList list;
  if (setting.is_list()) {
    list = read_inline_edges(setting);
  } else if (setting.is_text() || setting.is_section()) {
    list = read_edge_file(setting, known_nodes);
  } else {
    list = convert_to_edges(setting.table({.columns = 2}), setting);  // an array in memory
  }
  if (list.edges.empty() || list.edges.size() > kMaxDimension) {
    setting.throw_error(
        fmt::format("expected 1 to {} edges, found {}", kMaxDimension, list.summary.row_count));
  }
  return list;
}

}  // namespace ftpl
