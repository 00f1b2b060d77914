// The overlay of two power diagrams on the same window: the pairwise intersections of their cells.
#pragma once

#include <functional>
#include <vector>

#include "geometry/power_diagram.h"

namespace ftpl {

// Holds scratch buffers, so each thread needs its own.
class DiagramOverlay {
 public:
  using Node = PowerDiagram::Node;
  using Visitor = std::function<void(SiteIndex after, const Polygon& piece)>;

  DiagramOverlay(const PowerDiagram& before, const PowerDiagram& after);

  // Calls `visit` once for each cell of `after` that intersects `cell` of `before`, with the
  // intersection. Each `cell` may be passed at most once. The search starts at `hint`, a cell of
  // `after`. Returns a hint for a nearby cell.
  Node cut(Node cell, Node hint, const Visitor& visit);

 private:
  Node locate_first_vertex(Node hint) const;
  // Sets `intersection_` to `cell_polygon_` clipped to the cell `other`, and queues the neighbours
  // across its edges. Returns false if the intersection is empty.
  bool clip_to(Node other, Node cell);

  const PowerDiagram& before_;
  const PowerDiagram& after_;
  std::vector<HalfPlane> sides_;
  Polygon cell_polygon_;
  Polygon intersection_;
  std::vector<Node> queue_;
  std::vector<Node> touched_;
  std::vector<Node> queued_for_;  // for each cell of `after`, the last cell that queued it
};

}  // namespace ftpl
