#include "results/plots/plot.h"

#include <array>
#include <utility>

#include "results/tables/table.h"

namespace ftpl {

namespace {

Json describe_text(const PlotText& label) {
  return {{"text", label.text}, {"has_scripts", label.has_scripts}};
}

Json describe_axis(const PlotAxis& axis) {
  Json categories = Json::array();
  for (const auto& [position, label] : axis.categories)
    categories.push_back({{"position", position}, {"label", describe_text(label)}});
  return {{"label", axis.label},
          {"range", {axis.range.lower, axis.range.upper}},
          {"is_logarithmic", axis.is_logarithmic},
          {"is_integer", axis.is_integer},
          {"categories", categories}};
}

Json describe_layer(const PlotLayer& layer) {
  Json paths = Json::array();
  for (const PlotPath& path : layer.paths)
    paths.push_back({{"x", path.x}, {"y", path.y}, {"value", path.value}});
  return {{"kind", std::array{"curves", "arrows", "polygons"}.at(std::to_underlying(layer.kind))},
          {"label", describe_text(layer.label)},
          {"color", layer.color},
          {"opacity", layer.opacity},
          {"line_width", layer.line_width},
          {"dashes", layer.dashes},
          {"marker", layer.marker},
          {"is_marker_open", layer.is_marker_open},
          {"marker_size", layer.marker_size},
          {"paths", paths}};
}

}  // namespace

Json describe_plot(const Plot& plot) {
  Json layers = Json::array();
  for (const PlotLayer& layer : plot.layers) layers.push_back(describe_layer(layer));
  Json annotations = Json::array();
  for (const auto& [x, y, text, alignment, is_small] : plot.annotations) {
    annotations.push_back(
        {{"x", x}, {"y", y}, {"text", text}, {"alignment", alignment}, {"is_small", is_small}});
  }
  const PlotColorScale& scale = plot.color_scale;
  return {{"name", plot.name},
          {"title", plot.title},
          {"caption", plot.caption},
          {"note", plot.note},
          {"x", describe_axis(plot.x)},
          {"y", describe_axis(plot.y)},
          {"frame_height", plot.frame_height},
          {"is_square", plot.is_square},
          {"has_grid", plot.has_grid},
          {"color_scale",
           {{"colors", scale.colors},
            {"range", {scale.range.lower, scale.range.upper}},
            {"label", scale.label}}},
          {"layers", layers},
          {"annotations", annotations},
          {"columns", plot.columns},
          {"rows", plot.rows}};
}

std::string truncate_with_ellipsis(std::string_view text, std::size_t max_length) {
  std::size_t code_point_count = 0;
  std::size_t cut_offset = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xC0U) == 0x80) continue;
    if (++code_point_count == max_length) cut_offset = i;
    if (code_point_count > max_length) return std::string(text.substr(0, cut_offset)) + "…";
  }
  return std::string(text);
}

std::string make_plot_label(std::string_view text, std::size_t max_length) {
  return replace_control_characters(truncate_with_ellipsis(text, max_length));
}

}  // namespace ftpl
