#include "geometry/overlay.h"

#include <algorithm>

namespace ftpl {

DiagramOverlay::DiagramOverlay(const PowerDiagram& before, const PowerDiagram& after)
    : before_(before), after_(after), queued_for_(after.nodes()) {}

DiagramOverlay::Node DiagramOverlay::locate_first_vertex(Node hint) const {
  for (;;) {
    const auto neighbours_of_hint = after_.neighbours(hint);
    const auto better =
        std::find_if(neighbours_of_hint.begin(), neighbours_of_hint.end(), [&](Node neighbour) {
          return neighbour >= PowerDiagram::kBoundaryCount &&
                 cell_polygon_.is_first_vertex_outside(after_.get_half_plane(hint, neighbour));
        });
    if (better == neighbours_of_hint.end()) return hint;
    hint = *better;
  }
}

bool DiagramOverlay::clip_to(Node other, Node cell) {
  intersection_ = cell_polygon_;
  touched_.clear();
  for (const Node neighbour : after_.neighbours(other)) {
    if (neighbour < PowerDiagram::kBoundaryCount) continue;
    const Polygon::ClipResult cut = intersection_.clip(after_.get_half_plane(other, neighbour));
    if (cut == Polygon::ClipResult::kEmptied) return false;
    if (cut == Polygon::ClipResult::kIntersected && queued_for_[neighbour] != cell)
      touched_.push_back(neighbour);
  }
  for (const Node neighbour : touched_) {
    queued_for_[neighbour] = cell;
    queue_.push_back(neighbour);
  }
  return true;
}

// The cells that intersect a convex set are connected by edges that intersect it, so this graph
// search finds them all.
DiagramOverlay::Node DiagramOverlay::cut(Node cell, Node hint, const Visitor& visit) {
  sides_.clear();
  for (const Node neighbour : before_.neighbours(cell))
    sides_.push_back(before_.get_half_plane(cell, neighbour));
  cell_polygon_.assign(sides_);
  const Node start = locate_first_vertex(hint);
  queue_.assign(1, start);
  queued_for_[start] = cell;
  while (!queue_.empty()) {
    const Node other = queue_.back();
    queue_.pop_back();
    if (clip_to(other, cell)) visit(after_.point(other), intersection_);
  }
  return start;
}

}  // namespace ftpl
