#include "io/csv/csv_edge_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "io/csv/csv.h"

namespace ftpl {
namespace {

using ColumnPair = std::array<std::size_t, 2>;

constexpr std::size_t kMaxTitleRowCount = 100;

constexpr std::array<std::string_view, 2> kEndpointWords{
    "|from|source|src|tail|start|origin|parent|u|i|1|",
    "|to|target|dst|dest|destination|head|end|sink|child|v|j|2|"};

// Whether `name` is a usual title of the column of endpoint 0 or 1: "from", "FromNodeId", "node1".
bool is_endpoint_title(std::string_view name, std::size_t endpoint) {
  std::string word;
  for (const char c : name) {
    if (!std::string_view(" ._-").contains(c)) word += c >= 'A' && c <= 'Z' ? char(c | ' ') : c;
  }
  for (const std::string_view affix : {"node", "vertex", "id"}) {
    if (const std::size_t position = word.find(affix); position != std::string::npos)
      word.erase(position, affix.size());
  }
  return !parse_number(name, '.') && is_listed(word, kEndpointWords.at(endpoint));
}

std::optional<ColumnPair> find_titled_columns(const CsvRow& header) {
  ColumnPair columns{};
  for (std::size_t endpoint = 0; endpoint < 2; ++endpoint) {
    const auto is_title = [&](std::string_view name) { return is_endpoint_title(name, endpoint); };
    if (std::ranges::count_if(header.cells, is_title) != 1) return std::nullopt;
    columns[endpoint] = std::ranges::find_if(header.cells, is_title) - header.cells.begin();
  }
  return columns;
}

// The delimiter that splits the most of the first rows.
char find_edge_delimiter(const CsvReader& start) {
  std::pair<int, char> best{0, ','};
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    CsvReader reader{start.rest, delimiter, start.newline};
    CsvRow row;
    int split_count = 0;
    for (int count = 0; count < 100 && reader.read_row(row); ++count) {
      if (row.width > 1 && !row.cells.empty() && !row.cells[0].ends_with(',') &&
          !row.cells[0].contains(" {"))
        ++split_count;
    }
    if (split_count > best.first) best = {split_count, delimiter};
  }
  return best.second;
}

bool is_integer_name(const std::string& name) {
  return has_digit(name) && name.find_first_not_of("-0123456789") == std::string::npos;
}

std::string read_node_cell(const CsvRow& row, std::size_t j) {
  std::string name = normalize_node_name(row.get_text(j));
  for (const std::string_view escaped_quote : {"\"\"", "\\\""}) {
    for (std::size_t i = name.find(escaped_quote); i != std::string::npos;
         i = name.find(escaped_quote, i + 1))
      name.erase(i, 1);
  }
  return name;
}

class EdgeListParser {
 public:
  EdgeListParser(const FileBytes& file, const TableLayout& layout,
                 std::span<const std::string> known_nodes)
      : table_{file.name, hints_, layout}, known_nodes_(known_nodes) {
    read_rows(get_file_text(file));
  }

  EdgeList parse() && {
    const TableLayout& layout = table_.layout;
    const std::size_t header_row_count = layout.header_rows ? *layout.header_rows : detect_header();
    if (rows_.size() <= header_row_count) throw_input_error("{} contains no edges", table_.file);
    std::span<const CsvRow> body = std::span(rows_).subspan(header_row_count);
    body = body.first(std::min(body.size(), layout.row_count.value_or(body.size())));
    if (body.size() > kMaxDimension)
      throw_input_error("{} has more than {} edges, the limit", table_.file, kMaxDimension);
    read_header(header_row_count > 0, body[0]);
    const ColumnPair columns = select_endpoint_columns(body[0]);

    EdgeList list;
    for (const CsvRow& row : body) {
      check_row(row, body[0], columns);
      list.edges.push_back({read_node_cell(row, columns[0]), read_node_cell(row, columns[1])});
    }
    reject_misspelled_nodes(body, columns, list);
    list.summary = std::move(table_.summary);
    list.summary.row_count = body.size();
    list.summary.column_count = 2;
    list.summary.used_columns.assign(columns.begin(), columns.end());
    for (std::size_t j = 0; j < body[0].cells.size(); ++j) {
      if (!std::ranges::contains(columns, j)) list.summary.skipped_columns.push_back(j);
    }
    return list;
  }

 private:
  void read_rows(std::string_view text) {
    const TableLayout& layout = table_.layout;
    CsvReader& reader = table_.body = {.rest = text, .newline = text.contains('\n') ? '\n' : '\r'};
    while (reader.line <= layout.skip_rows.value_or(0) && !reader.rest.empty()) reader.read_line();
    reader.skipped_row_count = reader.line - 1;
    reader.delimiter = layout.delimiter ? *layout.delimiter : find_edge_delimiter(reader);
    std::size_t max_row_count = std::min(layout.row_count.value_or(SIZE_MAX), kMaxDimension) +
                                layout.header_rows.value_or(1) + 1;
    for (CsvRow row; rows_.size() < max_row_count && reader.read_row(row);) {
      // NetworkX appends a dictionary of attributes to each edge.
      for (std::size_t j = 2; j < row.cells.size(); ++j) {
        if (row.cells[j].starts_with('{')) row.cells.resize(row.width = j);
      }
      if (row.cells.size() < 2 && rows_.size() < kMaxTitleRowCount) ++max_row_count;
      rows_.push_back(row);
    }
    table_.summary.skipped_row_count = reader.skipped_row_count + skip_title_rows();
  }

  // Removes the rows of one cell, such as a title or Excel's "sep=,", above a header with the usual
  // titles. Without that header they may be incomplete edges. Returns their number.
  std::size_t skip_title_rows() {
    const auto header =
        std::ranges::find_if(rows_, [](const CsvRow& row) { return row.cells.size() > 1; });
    if (table_.layout.header_rows || table_.layout.skip_rows || header == rows_.end() ||
        std::cmp_greater(header - rows_.begin(), kMaxTitleRowCount) ||
        !find_titled_columns(*header))
      return 0;
    const auto title_count = static_cast<std::size_t>(header - rows_.begin());
    rows_.erase(rows_.begin(), header);
    return title_count;
  }

  // Throws InputError if a node of one edge, such as "Home.", differs from another node only in
  // case or by a final period. A quoted name is taken as it is.
  void reject_misspelled_nodes(std::span<const CsvRow> body, ColumnPair columns,
                               const EdgeList& list) const {
    std::map<std::string, std::map<std::string, std::size_t>> spellings;  // with their counts
    const auto get_spellings = [&](std::string name) -> auto& {
      if (name.ends_with('.')) name.pop_back();
      for (char& c : name) c = c >= 'A' && c <= 'Z' ? char(c | ' ') : c;
      return spellings[name];
    };
    for (const std::string& name : known_nodes_) ++get_spellings(name)[name];
    for (const auto& edge : list.edges) {
      for (const std::string& name : edge) ++get_spellings(name)[name];
    }
    for (std::size_t i = 0; i < 2 * body.size(); ++i) {
      const std::string& name = list.edges[i / 2][i % 2];
      const auto& counts = get_spellings(name);
      if (name.size() < 2 || counts.size() < 2 || counts.at(name) > 1 ||
          body[i / 2].is_quoted(columns[i % 2]))
        continue;
      throw_input_error(
          "{}, line {}: the node {} is in no other edge, and may be a misspelling of {}; correct "
          "it, or put it in quotes",
          table_.file, body[i / 2].line, quote_excerpt(name),
          quote_excerpt(counts.begin()->first != name ? counts.begin()->first
                                                      : counts.rbegin()->first));
    }
  }

  // Returns the number of header rows, 0 or 1. A header's cells do not occur among the nodes.
  std::size_t detect_header() const {
    if (rows_.size() < 2) return 0;
    const CsvRow& top = rows_[0];
    if (top.cells.size() < 2) throw_row_length_error(top, 2);
    if (top.cells[0].empty() && !rows_[1].get_text(0).empty()) return 1;  // above an index
    std::vector<std::string> titles;
    for (std::size_t j = 0; j < top.cells.size(); ++j) titles.push_back(read_node_cell(top, j));
    const auto is_title = [&](const std::string& name) {
      return std::ranges::contains(titles, name);
    };
    bool shares_node = std::ranges::any_of(known_nodes_, is_title);
    bool has_only_integers = true;
    bool repeats_top = false;
    std::set<std::string> nodes;
    bool has_node_zero = std::ranges::contains(known_nodes_, "0");
    for (const CsvRow& row : std::span(rows_).subspan(1)) {
      repeats_top = repeats_top || row.cells == top.cells;
      for (std::size_t j = 0; j < row.cells.size(); ++j) {
        const std::string name = read_node_cell(row, j);
        shares_node = shares_node || is_title(name);
        has_only_integers = has_only_integers && parse_number(name, '.');
        has_node_zero = has_node_zero || name == "0";
        nodes.insert(name);
      }
    }
    const auto integer_count = std::ranges::count_if(titles, is_integer_name);
    if (titles == std::vector{std::to_string(nodes.size()), std::to_string(rows_.size() - 1)} &&
        !std::ranges::all_of(titles,
                             [&](const std::string& title) { return nodes.contains(title); })) {
      // Some graph formats begin with the counts of nodes and of edges.
    } else if (top.cells == std::vector<std::string_view>{"0", "1"} &&
               table_.body.delimiter != ' ') {
      // pandas gives these titles to columns without names.
      if (!repeats_top && has_node_zero && (shares_node || has_only_integers)) return 0;
    } else if (integer_count == 0 && !shares_node) {
      if (has_only_integers || find_titled_columns(top)) return 1;
    } else if (integer_count > 0 || titles.size() > 2 || !find_titled_columns(top)) {
      return 0;
    }
    table_.throw_layout_error(top.line, quote_excerpt(top.text) + " may be an edge or the header",
                              "header = false if it is an edge, or header = true");
  }

  void read_header(bool has_header_row, const CsvRow& first_edge) {
    CsvRow& header = table_.top_row;
    if (has_header_row) {
      header = rows_[0];
      // R's write.table has no cell above the row names.
      if (header.width + 1 == first_edge.cells.size()) header.cells.emplace(header.cells.begin());
    } else if (first_edge.comment_line != 0 && table_.layout.header_rows != 0) {
      CsvRow comment{};  // numpy.savetxt writes its header as a comment
      table_.body.split_row(first_edge.comment, comment);
      comment.line = first_edge.comment_line;
      if (comment.cells.size() == first_edge.cells.size() && find_titled_columns(comment))
        header = comment;
    }
    table_.summary.header_line = header.line;
    table_.summary.names.assign(header.cells.begin(), header.cells.end());
    if (table_.has_header())
      table_.summary.names.resize(std::max(header.cells.size(), first_edge.cells.size()));
  }

  ColumnPair select_endpoint_columns(const CsvRow& first_edge) const {
    std::vector<std::string> names = table_.summary.names;
    names.resize(std::max({names.size(), first_edge.cells.size(), 2UZ}));
    std::vector<std::size_t> columns = table_.layout.find_columns(names, table_.file);
    if (columns.empty()) {
      if (const auto titled = find_titled_columns(table_.top_row)) return *titled;
      for (std::size_t j = 0; j < names.size(); ++j) {
        const bool is_index = table_.has_header() && j + 2 < names.size() &&
                              is_listed(names[j], "||unnamed: 0|...1|index|id|edge|");
        if (!is_index) columns.push_back(j);
      }
    }
    if (columns.size() != 2) {
      table_.throw_layout_error(
          first_edge.line,
          fmt::format("expected the 2 columns from and to, found {} columns", columns.size()),
          "columns");
    }
    return {columns[0], columns[1]};
  }

  [[noreturn]] void throw_row_length_error(const CsvRow& row, std::size_t cell_count) const {
    table_.throw_layout_error(row.line,
                              fmt::format("expected an edge with {} cells, found {}", cell_count,
                                          quote_excerpt(row.text)),
                              "skip_rows, rows or delimiter");
  }

  void check_row(const CsvRow& row, const CsvRow& first_edge, ColumnPair columns) const {
    const char delimiter = table_.body.delimiter;
    if (&row != &first_edge && row.gap_line != 0 && delimiter != ' ' &&
        row.gap.contains(delimiter)) {
      throw_input_error("{}, line {}: this edge has no nodes; remove the row, or fill it in",
                        table_.file, row.gap_line);
    }
    const std::size_t width = std::max({first_edge.width, table_.summary.names.size(), 2UZ});
    if (row.cells.size() > width || row.width < std::max(first_edge.cells.size(), 2UZ))
      throw_row_length_error(row, width);
    for (const std::size_t j : columns) {
      const std::string_view cell = row.get_text(j);
      const bool is_missing = cell.empty() || (!row.is_quoted(j) && cell.starts_with('#')) ||
                              (is_listed(cell, "|na|nan|<na>|n/a|null|none|") &&
                               parse_number(row.get_text(columns[0] + columns[1] - j), '.'));
      if (!is_missing) continue;
      throw_input_error(
          "{}, line {}, {}: expected a node, found {}", table_.file, row.line,
          table_.describe_column(j),
          cell.empty() ? "an empty cell" : quote_excerpt(cell) + ", a comment or a missing value");
    }
  }

  TableHints hints_;
  CsvStructure table_;
  std::span<const std::string> known_nodes_;
  std::vector<CsvRow> rows_;
};

}  // namespace

std::string normalize_node_name(std::string_view text) {
  const std::optional<double> value = text.contains('.') ? parse_number(text, '.') : std::nullopt;
  if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p53)
    return std::string(text);
  return fmt::format("{:.0f}", *value + 0.0);
}

EdgeList parse_csv_edge_list(const FileBytes& file, const TableLayout& layout,
                             std::span<const std::string> known_nodes) {
  return EdgeListParser(file, layout, known_nodes).parse();
}

}  // namespace ftpl
