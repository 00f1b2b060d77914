"""Draws the library's description of a figure (results/plots/plot.h) with matplotlib."""

import base64
import html
import io
import math
import os
import re
import threading
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

Description = dict[str, Any]

_WIDTH_INCHES = 3.4
_FONT_SIZE = 8
# Text stays text in an SVG, and a PDF has no Type 3 fonts, which publishers refuse.
_FILE_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ftpl",
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
}
# matplotlib's settings and its parser of formulas are global.
_RENDER_LOCK = threading.Lock()


class Figure:
    """One figure of a result. `name` is the stem of its files under `out=`."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self.name: str = description["name"]
        self.title: str = description["title"]
        self.caption: str = description["caption"]

    @property
    def data(self) -> "pd.DataFrame":
        """What the figure draws, with a row for each observation."""
        import pandas as pd

        return pd.DataFrame(self._description["rows"], columns=self._description["columns"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws on `ax`, or on a new pyplot figure one column wide, and returns the axes.

        The limits also cover what `ax`, or axes that share an axis with it, already show.
        An axis is linear if those limits include 0.
        """
        if ax is None:
            import matplotlib.pyplot as plt

            return _fill_figure(plt.figure(), self._description)
        _draw_axes(ax, self._description, fontsize="small")
        return ax

    def save(self, path: str | os.PathLike[str] | IO[bytes], **options: Any) -> None:
        """Writes the format that the extension of `path` names. `options` go to `savefig`."""
        import matplotlib.figure

        with _RENDER_LOCK, matplotlib.rc_context(_FILE_SETTINGS):
            figure = matplotlib.figure.Figure()
            _fill_figure(figure, self._description)
            figure.savefig(path, **options)

    @cached_property
    def svg(self) -> str:
        """The text of an SVG file."""
        return self._render("svg", metadata={"Date": None}).decode()

    def _render(self, file_format: str, **options: Any) -> bytes:
        file = io.BytesIO()
        self.save(file, format=file_format, **options)
        return file.getvalue()

    def __repr__(self) -> str:
        return f"Figure(name={self.name!r}, title={self.title!r})"

    def _repr_html_(self) -> str:
        # As an image, its ids cannot clash with another figure's. White suits a dark theme too.
        data = base64.b64encode(self.svg.encode()).decode()
        return (
            f'<img src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.title)}" '
            'style="background: white; width: 30em; max-width: 100%">'
        )


def render_images(description: Description) -> tuple[str, bytes]:
    """The SVG and the PDF of a figure, for `out=` where gnuplot is missing."""
    figure = Figure(description)
    return figure.svg, figure._render("pdf")


def _convert_text(text: str, has_scripts: bool = True) -> dict[str, Any]:
    """The properties of a matplotlib `Text` that shows `text`, whatever the user's settings."""
    if has_scripts:
        text = re.sub(r"([_^])\{([^}]*)\}", r"$\1{\\mathregular{\2}}$", text)
    return {"text": text, "parse_math": has_scripts, "usetex": False}


def _fill_figure(figure: "matplotlib.figure.Figure", plot: Description) -> "Axes":
    """Sizes `figure` for one column of a paper, with the legend below the axes."""
    import matplotlib

    labels = [layer["label"]["text"] for layer in plot["layers"] if layer["label"]["text"]]
    column_count = 2 if all(len(label) <= 22 for label in labels) else 1
    legend_height = 12 * -(-len(labels) // column_count)
    frame_height = 145 if plot["is_square"] else plot["frame_height"]
    figure.set_size_inches(_WIDTH_INCHES, (frame_height + legend_height + 54) / 72)
    figure.set_layout_engine("constrained")
    with matplotlib.rc_context({"font.size": _FONT_SIZE, "text.usetex": False}):
        ax = figure.add_subplot()
        ax.tick_params(which="both", labelsize=_FONT_SIZE)
        ax.spines[["top", "right"]].set_visible(plot["is_square"])
        below = matplotlib.transforms.blended_transform_factory(
            figure.transFigure,
            matplotlib.transforms.offset_copy(ax.transAxes, figure, y=-25, units="points"),
        )
        _draw_axes(
            ax,
            plot,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncols=column_count,
            frameon=False,
            columnspacing=1,
        )
    return ax


def _extend_axis_range(ax: "Axes", name: str, description: Description) -> Description:
    """The description of axis `name`, "x" or "y", with a range that covers the existing data."""
    siblings = getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
    ends: list[float] = []
    for other in siblings:
        if not other.has_data():
            continue
        # Automatic limits have margins, which can be negative although the data are positive.
        is_automatic = getattr(other, f"get_autoscale{name}_on")()
        limits = other.dataLim if is_automatic else other.viewLim
        ends += filter(math.isfinite, getattr(limits, f"interval{name}"))
    if not ends:
        return description
    first, last = description["range"]
    lower, upper = min(first, last, *ends), max(first, last, *ends)
    is_logarithmic = description["is_logarithmic"] or getattr(ax, f"get_{name}scale")() == "log"
    return description | {
        "range": (lower, upper) if first < last else (upper, lower),
        "is_logarithmic": is_logarithmic and lower > 0,
    }


def _draw_axes(ax: "Axes", plot: Description, **legend_options: Any) -> None:
    plot = plot | {name: _extend_axis_range(ax, name, plot[name]) for name in "xy"}
    legend = []
    for layer in plot["layers"]:
        artist = _draw_layer(ax, layer, plot["color_scale"])
        if layer["label"]["text"]:
            text = _convert_text(**layer["label"])
            # A later ax.legend() reads this label. It would skip one that starts with "_".
            label = text["text"] if text["parse_math"] else text["text"].replace("$", r"\$")
            artist.set_label(re.sub("^_", "\u200b_", label))
            legend.append((artist, text))
    for item in plot["annotations"]:
        ax.text(item["x"], item["y"], "", ha=item["alignment"], va="center_baseline").set(
            size="small" if item["is_small"] else "medium", **_convert_text(item["text"], False)
        )
    ax.set_xscale("log" if plot["x"]["is_logarithmic"] else "linear")
    ax.set_yscale("log" if plot["y"]["is_logarithmic"] else "linear")
    ax.set(xlim=plot["x"]["range"], ylim=plot["y"]["range"])
    _label_axis(ax.xaxis, plot["x"])
    _label_axis(ax.yaxis, plot["y"])
    ax.set_title("", loc="right", size="medium", color="#555555").set(
        **_convert_text(plot["note"], False)
    )
    if plot["is_square"]:
        ax.set_box_aspect(1)
    if plot["has_grid"]:
        ax.grid(color="#E4E4E4", linewidth=0.5)
        ax.set_axisbelow(True)
    if legend:
        entries = ax.legend(handles=[artist for artist, _ in legend], **legend_options).get_texts()
        for entry, (_, text) in zip(entries, legend, strict=True):
            entry.set(**text)


def _label_axis(axis: "Axis", description: Description) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

    axis.set_label_text(description["label"]).set(**_convert_text(description["label"]))
    if categories := description["categories"]:
        texts = [_convert_text(**category["label"]) for category in categories]
        axis.set_ticks([category["position"] for category in categories])
        labels = axis.set_ticklabels([text["text"] for text in texts])
        for label, text in zip(labels, texts, strict=True):
            label.set(**text)
    elif description["is_logarithmic"]:
        # matplotlib's labels of minor ticks overlap, so a short axis gets major ones at 1, 2 and 5.
        axis.set_minor_formatter(NullFormatter())
        lower, upper = description["range"]
        if upper < 200 * lower:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=10))
            axis.set_major_formatter("{x:g}")
    elif description["is_integer"]:
        axis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
    else:
        formatter = ScalarFormatter(useMathText=True)
        formatter.set_powerlimits((-3, 4))
        axis.set_major_formatter(formatter)


def _draw_layer(ax: "Axes", layer: Description, color_scale: Description) -> "Artist":
    """Returns the artist that stands for the layer in the legend."""
    if layer["kind"] == "polygons":
        return _draw_polygons(ax, layer, color_scale)
    style = {"color": layer["color"], "linewidth": layer["line_width"]}
    if layer["kind"] == "arrows":
        for path in layer["paths"]:
            tail, head = zip(path["x"], path["y"], strict=True)
            arrow = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7, **style}
            ax.annotate("", head, tail, arrowprops=arrow)
        return ax.plot(
            [], [], linestyle="none", marker=r"$\downarrow$", markeredgewidth=0, **style
        )[0]
    # NaN separates the paths.
    x, y = ([v for path in layer["paths"] for v in (float("nan"), *path[key])][1:] for key in "xy")
    line_style = (0, layer["dashes"]) if layer["dashes"] else "solid"
    return ax.plot(
        x,
        y,
        linestyle=line_style if layer["line_width"] else "none",
        marker=layer["marker"],
        markersize=layer["marker_size"],
        markeredgewidth=0.7,
        fillstyle="none" if layer["is_marker_open"] else "full",
        **style,
    )[0]


def _draw_polygons(ax: "Axes", layer: Description, color_scale: Description) -> "Artist":
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import LinearSegmentedColormap

    outlines = [list(zip(path["x"], path["y"], strict=True)) for path in layer["paths"]]
    polygons = PolyCollection(outlines, linewidth=0, alpha=layer["opacity"])
    ax.add_collection(polygons, autolim=False)
    if layer["color"]:
        polygons.set_facecolor(layer["color"])
    elif color_scale["colors"]:
        polygons.set_array([path["value"] for path in layer["paths"]])
        polygons.set_cmap(LinearSegmentedColormap.from_list("", color_scale["colors"]))
        polygons.set_clim(*color_scale["range"])
        if color_scale["label"]:
            bar = ax.figure.colorbar(polygons, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
            bar.ax.yaxis.label.set(**_convert_text(color_scale["label"]))
    return polygons
