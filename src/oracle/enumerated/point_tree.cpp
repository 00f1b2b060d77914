#include "oracle/enumerated/point_tree.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "runtime/large_vector.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr std::size_t kTreeWidth = PointTree::kWidth;
constexpr std::size_t kLeafSize = PointTree::kLeafPoints;
constexpr std::size_t kFitSampleSize = 48;      // points sampled for a split or a fit
constexpr std::size_t kMaxFitDimension = 32;    // above this a fit costs more than it saves
constexpr std::size_t kMinParallelSize = 8192;  // minimum size for parallel work
constexpr double kMaxScaledLoss = 1e30;         // lowering a loss only adds candidates
constexpr float kNoScore = -std::numeric_limits<float>::infinity();

float round_up_to_float(double value) {
  return std::nextafter(static_cast<float>(value), std::numeric_limits<float>::infinity());
}

class TreeBuilder {
 public:
  TreeBuilder(const Domain& domain, std::span<const double> losses,
              std::span<const PointIndex> points, NoiseScaleHint noise)
      : d_(domain.dimension()), points_(points) {
    grow_cancellably(rows_, points.size() * (d_ + 1));
    const auto by_loss = [&](PointIndex p) { return losses[p]; };
    const double min_loss = losses[std::ranges::min(points, {}, by_loss)];
    const double range = losses[std::ranges::max(points, {}, by_loss)] - min_loss;
    double max_width = 0;
    for (const Interval& side : domain.box()) max_width = std::max(max_width, side.width());
    const double spread = noise.spread > 0 ? noise.spread : range / max_width;
    const double unit = spread * max_width;
    tree_.loss_factor = std::isnormal(unit) && std::isnormal(1 / unit) ? 1 / unit : 1;
    // Halving a subnormal loss rounds it.
    constexpr double kHalvingError = 8 * std::numeric_limits<double>::denorm_min();
    tree_.loss_error = (std::abs(min_loss) * 0x1p-49 + kHalvingError) * tree_.loss_factor;

    std::vector<std::array<double, 2>> frames;
    typical_slope_.resize(static_cast<Eigen::Index>(d_));
    for (std::size_t k = 0; k < d_; ++k) {
      const Interval side = domain.box()[k];
      const double centre = std::midpoint(side.lower, side.upper);
      const double half = std::max(side.upper - centre, centre - side.lower);
      tree_.noise_factors.push_back(half * tree_.loss_factor);
      weights_.push_back(half > 0 ? half / max_width : 0);
      typical_slope_[static_cast<Eigen::Index>(k)] =
          noise.spread > 0 ? noise.centre / noise.spread * weights_[k] : 0;
      frames.push_back({centre, half});
    }
    parallel_for_chunks(points.size(), kMinParallelSize, [&](std::size_t first, std::size_t count) {
      for (std::size_t k = 0; k < d_; ++k) {
        const auto [centre, half] = frames[k];
        for (std::size_t i = first; half > 0 && i < first + count; ++i) {
          row(i)[k] = static_cast<float>((domain.at(points[i], k) - centre) / half);
        }
      }
      for (std::size_t i = first; i < first + count; ++i) {
        // Halve first, so that the difference cannot overflow.
        const double above = (losses[points[i]] / 2 - min_loss / 2) * tree_.loss_factor * 2;
        row(i)[d_] = static_cast<float>(std::min(above, kMaxScaledLoss));
      }
    });
  }

  PointTree build() && {
    std::vector<KeyedSlot> all(points_.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i].slot = static_cast<PointIndex>(i);
    Branch root{all, fit_slope(all, typical_slope_), {}, {}};
    build_subtree(root);
    assign_indices(root);
    tree_.nodes.resize(nodes_ * (3 * d_ + 1));
    tree_.children.resize(nodes_ * kTreeWidth);
    grow_cancellably(tree_.leaves, leaves_ * (d_ + 1) * PointTree::kLeafRows);
    tree_.points.resize(leaves_ * kLeafSize);
    write(root);
    tree_.root = root.reference;
    return std::move(tree_);
  }

 private:
  struct KeyedSlot {
    float key = 0;
    PointIndex slot = 0;
  };
  using Part = std::span<KeyedSlot>;
  struct Branch {
    Part part;
    Eigen::VectorXd slope;
    std::vector<Branch> children;
    PointTree::Child reference;
  };

  // Parallelizes at the first large branch that has more than two children.
  template <class Body>
  void for_each_child(Branch& branch, const Body& body) const {
    const std::size_t count = branch.children.size();
    if (branch.part.size() * d_ > kMinParallelSize && count > 2) return parallel_for(count, body);
    for (std::size_t lane = 0; lane < count; ++lane) body(lane);
  }

  float* row(std::size_t slot) { return &rows_[slot * (d_ + 1)]; }

  // Returns one column per sampled point: its coordinates, then its loss, each minus the sample
  // mean.
  Eigen::MatrixXd sample_centred_points(Part part) {
    const std::size_t count = std::min(part.size(), kFitSampleSize + 2 * d_);
    Eigen::MatrixXd sample(d_ + 1, count);
    for (std::size_t i = 0; i < count; ++i) {
      // Multiplicative hashing, because a regular stride can alias with the rows of a grid.
      const std::size_t at = count == part.size() ? i : i * 2654435761U % part.size();
      std::copy_n(row(part[at].slot), d_ + 1, sample.col(static_cast<Eigen::Index>(i)).data());
    }
    return sample.colwise() - sample.rowwise().mean().eval();
  }

  // Ridge regression, regularized towards the parent's slope `prior`.
  Eigen::VectorXd fit_slope(Part part, const Eigen::VectorXd& prior) {
    if (d_ > kMaxFitDimension) return prior;
    const Eigen::MatrixXd sample = sample_centred_points(part);
    const auto coordinates = sample.topRows(d_);
    Eigen::MatrixXd normal = coordinates.lazyProduct(coordinates.transpose());
    const double ridge = normal.trace() / static_cast<double>(sample.cols());
    normal.diagonal().array() += ridge + 1e-30;
    const Eigen::VectorXd residuals =
        sample.bottomRows<1>().transpose() - coordinates.transpose().lazyProduct(prior);
    const Eigen::VectorXd slope = prior + normal.llt().solve(coordinates.lazyProduct(residuals));
    return (slope.array().abs() < 1e15).all() ? slope : prior;
  }

  double compute_residual(const float* point, const double* slope) const {
    double value = point[d_];
    for (std::size_t k = 0; k < d_; ++k) value -= slope[k] * point[k];
    return value;
  }

  // Splits along the coordinate, or the residual of the affine fit, that contributes most to the
  // slack of the bound.
  std::pair<Part, Part> split(Part part, const Eigen::VectorXd& slope) {
    const Eigen::MatrixXd sample = sample_centred_points(part);
    // A coordinate split tightens only one of d terms, so the residual's weight grows with d.
    const double residual_weight = std::pow(static_cast<double>(d_) / 5, 2);
    std::size_t split_axis = d_;
    double max_slack =
        (sample.bottomRows<1>() - slope.transpose().lazyProduct(sample.topRows(d_))).norm() *
        residual_weight;
    for (std::size_t k = 0; k < d_; ++k) {
      const auto at = static_cast<Eigen::Index>(k);
      const double slack =
          sample.row(at).norm() * (weights_[k] + std::abs(slope[at] - typical_slope_[at]));
      if (slack > max_slack) std::tie(max_slack, split_axis) = std::pair(slack, k);
    }
    for (KeyedSlot& item : part) {
      const float* point = row(item.slot);
      item.key = split_axis < d_ ? point[split_axis]
                                 : static_cast<float>(compute_residual(point, slope.data()));
    }
    const std::size_t half = (part.size() + kLeafSize - 1) / kLeafSize / 2 * kLeafSize;
    std::ranges::nth_element(part, part.begin() + static_cast<std::ptrdiff_t>(half), {},
                             &KeyedSlot::key);
    const std::size_t cut =
        part.size() > 4 * kLeafSize ? find_split_between_keys(part, half) : half;
    return {part.first(cut), part.subspan(cut)};
  }

  // Keeps equal keys on one side if each side then has at least 1/8 of the points.
  static std::size_t find_split_between_keys(Part part, std::size_t half) {
    const float median = part[half].key;
    const Part low = part.first(half);
    const Part high = part.subspan(half);
    const std::size_t below =
        std::ranges::partition(low, [&](KeyedSlot item) { return item.key < median; }).size();
    const std::size_t above = high.size() - std::ranges::partition(high, [&](KeyedSlot item) {
                                              return item.key == median;
                                            }).size();
    const std::size_t cut = below <= above ? half - below : half + above;
    return std::min(cut, part.size() - cut) * 8 >= part.size() ? cut : half;
  }

  void build_subtree(Branch& branch) {
    const Part part = branch.part;
    if (part.size() <= kLeafSize) return;
    // Nodes near the leaves, which are the majority, are full. The root takes the remainder.
    std::size_t capacity = kLeafSize;
    while (capacity * kTreeWidth < part.size()) capacity *= kTreeWidth;
    if (capacity > kLeafSize) capacity = capacity * 3 / 4;
    std::vector<Part> parts = {part};
    while (parts.size() < kTreeWidth) {
      Part& largest = *std::ranges::max_element(parts, {}, &Part::size);
      if (largest.size() <= capacity) break;
      Cancellation::check();
      const auto [low, high] = split(largest, branch.slope);
      largest = low;
      parts.push_back(high);
    }
    branch.children.resize(parts.size());
    for_each_child(branch, [&](std::size_t lane) {
      Branch& child = branch.children[lane];
      child.part = parts[lane];
      child.slope = fit_slope(child.part, branch.slope).cast<float>().cast<double>();
      build_subtree(child);
    });
  }

  void assign_indices(Branch& branch) {
    const bool leaf = branch.children.empty();
    branch.reference = {static_cast<std::uint32_t>(leaf ? leaves_++ : nodes_++), leaf};
    for (Branch& child : branch.children) assign_indices(child);
  }

  void write(Branch& branch) {
    if (branch.reference.leaf) return write_leaf(branch.part, branch.reference.index);
    const std::size_t node = branch.reference.index;
    PointTree::Row* rows = &tree_.nodes[node * (3 * d_ + 1)];
    rows[3 * d_].lane.fill(kNoScore);
    for_each_child(branch, [&](std::size_t lane) {
      Branch& child = branch.children[lane];
      write_bound(child.part, child.slope.data(), rows, lane);
      tree_.children[node * kTreeWidth + lane] = child.reference;
      write(child);
    });
  }

  void write_bound(Part part, const double* slope, PointTree::Row* rows, std::size_t lane) {
    std::vector<float> lower(d_, HUGE_VALF);
    std::vector<float> upper(d_, -HUGE_VALF);
    double intercept = HUGE_VAL;
    for (const KeyedSlot item : part) {
      const float* point = row(item.slot);
      for (std::size_t k = 0; k < d_; ++k) {
        lower[k] = std::min(lower[k], point[k]);
        upper[k] = std::max(upper[k], point[k]);
      }
      intercept = std::min(intercept, compute_residual(point, slope));
    }
    double slope_magnitude = 0;
    for (std::size_t k = 0; k < d_; ++k) {
      const float centre = std::midpoint(lower[k], upper[k]);
      const float half = round_up_to_float(
          std::max<double>(double{upper[k]} - centre, double{centre} - lower[k]) + 1e-20);
      rows[3 * k].lane[lane] = static_cast<float>(slope[k]);
      rows[3 * k + 1].lane[lane] = centre;
      rows[3 * k + 2].lane[lane] = half;
      intercept += slope[k] * centre;
      slope_magnitude += std::abs(slope[k]) * (half + 1e-6);
    }
    // The search's margin covers the rounding error proportional to sigma; this covers the rest.
    const double rounding =
        static_cast<double>(d_ + 8) * 0x1p-23 * (slope_magnitude + std::abs(intercept));
    rows[3 * d_].lane[lane] = round_up_to_float(rounding - intercept);
  }

  void write_leaf(Part part, std::size_t leaf) {
    constexpr std::size_t kRows = PointTree::kLeafRows;
    PointTree::Row* rows = &tree_.leaves[leaf * (d_ + 1) * kRows];
    for (std::size_t i = 0; i < kRows; ++i) rows[d_ * kRows + i].lane.fill(kNoScore);
    for (std::size_t i = 0; i < part.size(); ++i) {
      const float* point = row(part[i].slot);
      for (std::size_t k = 0; k <= d_; ++k) {
        rows[k * kRows + i / kTreeWidth].lane[i % kTreeWidth] = k < d_ ? point[k] : -point[k];
      }
      tree_.points[leaf * kLeafSize + i] = points_[part[i].slot];
    }
  }

  std::size_t d_;
  std::span<const PointIndex> points_;
  std::vector<float> rows_;  // for each point: its coordinates, then its loss
  std::vector<double> weights_;
  Eigen::VectorXd typical_slope_;
  std::size_t nodes_ = 0;
  std::size_t leaves_ = 0;
  PointTree tree_;
};

}  // namespace

PointTree build_point_tree(const Domain& domain, std::span<const double> losses,
                           std::span<const PointIndex> points, NoiseScaleHint noise) {
  return TreeBuilder(domain, losses, points, noise).build();
}

}  // namespace ftpl
