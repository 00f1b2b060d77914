// The bindings of Result: its JSON, tables, records and figures.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "ftpl/latex.h"
#include "results/plots/figure_renderer.h"
#include "results/plots/plots.h"
#include "results/tables/record_table.h"
#include "results/tables/sections.h"

namespace nb = nanobind;

namespace ftpl {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Unlike JSON text, this preserves non-finite numbers. Requires the GIL.
inline nb::object convert_to_python(const Json& value) {
  if (value.is_object()) {
    nb::dict members;
    for (const auto& [key, member] : value.items())
      members[nb::cast(key)] = convert_to_python(member);
    return members;
  }
  if (value.is_array()) {
    nb::list items;
    for (const Json& item : value) items.append(convert_to_python(item));
    return items;
  }
  if (value.is_string()) return nb::cast(value.get_ref<const std::string&>());
  if (value.is_boolean()) return nb::bool_(value.get<bool>());
  if (value.is_number_integer()) return nb::int_(value.get<std::int64_t>());
  return value.is_null() ? nb::none() : nb::cast(value.get<double>());
}

// `render_images` is that of ftpl._figure. Requires the GIL.
inline FigureImages render_in_python(nb::handle render_images, const Plot& plot) {
  const auto [svg, pdf] = nb::cast<std::pair<std::string, nb::bytes>>(
      render_images(convert_to_python(describe_plot(plot))));
  return {svg, {pdf.c_str(), pdf.size()}};
}

inline nb::object describe_figures(const Result& result) {
  Json descriptions = Json::array();
  {
    const nb::gil_scoped_release without_gil;
    // Parsing the text makes every string valid UTF-8.
    for (const Plot& plot : make_result_plots(Json::parse(result.json_text())))
      descriptions.push_back(describe_plot(plot));
  }
  return convert_to_python(descriptions);
}

// The records of the table `name`, as JSON text.
inline std::string dump_records(const Result& result, std::string_view name) {
  const RecordTable table(result.json(), normalize_table_name(name));
  Json records = Json::array();
  for (std::size_t row = 0; row < table.size(); ++row) records.push_back(table.make_record(row));
  return records.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::vector<std::string> list_table_names(const Result& result) {
  return RecordTable::list_names(result.json(), false);
}

inline void bind_result(nb::module_& module) {
  nb::class_<TableCell>(module, "Cell").def_ro("text", &TableCell::text);
  nb::class_<Table>(module, "Table")
      .def_ro("title", &Table::title)
      .def_ro("columns", &Table::columns)
      .def_ro("rows", &Table::rows)
      .def_ro("notes", &Table::notes);
  nb::class_<Result>(module, "Result")
      .def_static("parse", [](const std::string& text) { return Result(Json::parse(text)); })
      .def("json_text", &Result::json_text, WithoutGil())
      .def("describe_figures", describe_figures)
      .def("dump_records", dump_records, WithoutGil())
      .def("list_table_names", list_table_names, WithoutGil())
      .def("get_main_section", [](const Result& result) { return get_main_section(result.json()); })
      .def("to_latex", to_latex, WithoutGil())
      .def("table_text", &Result::table_text, WithoutGil())
      .def(
          "tables", [](const Result& result) { return make_result_tables(result.json()); },
          WithoutGil())
      .def("exit_status",
           [](const Result& result) { return static_cast<int>(result.exit_status()); });
}

}  // namespace ftpl
