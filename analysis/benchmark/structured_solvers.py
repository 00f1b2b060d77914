"""The peers' solvers for structured domains: batches of minimizers of cost - sigma . w.

Each takes its data and then `sigma`, and returns int16 levels of the same shape. The dynamic
programs are vectorized across draws and take sigma[coordinate, draw]; the others take
sigma[draw, coordinate].
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from scipy.optimize import linear_sum_assignment

from losses import Array

Function = TypeVar("Function", bound=Callable[..., Any])

INFINITY = 1e300  # Finite, because fastmath assumes that every value is.


def compile_kernel(function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True, fastmath=True, cache=True)(function))


@compile_kernel
def count_level_differences(before: Array, after: Array, draws_last: bool) -> Array:
    totals = np.zeros(before.shape[1 if draws_last else 0], np.int32)
    for row in range(before.shape[0]):
        if draws_last:
            for column in range(before.shape[1]):
                totals[column] += abs(before[row, column] - after[row, column])
        else:
            total = 0
            for column in range(before.shape[1]):
                total += abs(before[row, column] - after[row, column])
            totals[row] = total
    return totals


@compile_kernel
def solve_separable(thresholds: Array, sigma: Array) -> Array:
    """thresholds[k, j] is the sigma above which coordinate k exceeds level j."""
    levels = np.zeros(sigma.shape, np.int16)
    for k in range(len(thresholds)):
        for threshold in thresholds[k]:
            for draw in range(sigma.shape[1]):
                levels[k, draw] += sigma[k, draw] > threshold
    return levels


@compile_kernel
def _minimize_sums(costs: Array, values: Array, minima: Array) -> None:
    """Sets minima[draw] to the minimum over j of costs[j] + values[j, draw]."""
    minima[:] = INFINITY
    for j in range(len(costs)):
        cost = costs[j]
        for draw in range(len(minima)):
            minima[draw] = min(minima[draw], cost + values[j, draw])


@compile_kernel
def _find_minimizer(costs: Array, values: Array, draw: int) -> int:
    best, minimum = 0, INFINITY
    for j in range(len(costs)):
        if costs[j] + values[j, draw] < minimum:
            best, minimum = j, costs[j] + values[j, draw]
    return best


@compile_kernel
def solve_tree(parents: Array, tables: Array, axis: Array, sigma: Array) -> Array:
    """tables[k, a, b] is the cost of level a at parents[k] < k with b at k; tables[0] is 0."""
    d, count = sigma.shape
    subtree_costs = np.empty((d, len(axis), count))
    for k in range(d):
        for j in range(len(axis)):
            for draw in range(count):
                subtree_costs[k, j, draw] = -axis[j] * sigma[k, draw]
    minima = np.empty(count)
    for k in range(d - 1, 0, -1):
        for j in range(len(axis)):
            _minimize_sums(tables[k, j], subtree_costs[k], minima)
            parent_costs = subtree_costs[parents[k], j]
            for draw in range(count):
                parent_costs[draw] += minima[draw]
    levels = np.zeros(sigma.shape, np.int16)
    for k in range(d):
        for draw in range(count):
            table_row = tables[k, levels[parents[k], draw]]
            levels[k, draw] = _find_minimizer(table_row, subtree_costs[k], draw)
    return levels


@compile_kernel
def solve_band(tables: Array, axis: Array, sigma: Array) -> Array:
    """tables[k, a, b, c] is the cost of those levels at k - 2, k - 1 and k; it is 0 for k < 2."""
    d, count = sigma.shape
    n = len(axis)
    suffix_costs = np.zeros((d, n, n, count))  # given the levels at k - 1 and k
    for k in range(d - 1, -1, -1):
        for a in range(n):
            for b in range(n):
                costs = suffix_costs[k, a, b]
                if k + 1 < d:
                    _minimize_sums(tables[k + 1, a, b], suffix_costs[k + 1, b], costs)
                for draw in range(count):
                    costs[draw] -= axis[b] * sigma[k, draw]
    levels = np.zeros(sigma.shape, np.int16)
    for k in range(d):
        for draw in range(count):
            a, b = levels[k - 2, draw], levels[k - 1, draw]  # 0 where the index wraps
            levels[k, draw] = _find_minimizer(tables[k, a, b], suffix_costs[k, b], draw)
    return levels


@compile_kernel
def solve_composition(tables: Array, sigma: Array) -> Array:
    """tables[k, j] is the cost of j units at k. There are tables.shape[1] - 1 units."""
    d, count = sigma.shape
    units = tables.shape[1] - 1
    suffix_costs = np.empty((d + 1, units + 1, count))  # given the units used before k
    suffix_costs[d] = INFINITY
    suffix_costs[d, units] = 0
    shifted = np.empty((d, units + 1, count))  # less the bonus of all units used through k
    for k in range(d - 1, -1, -1):
        for used in range(units + 1):
            for draw in range(count):
                bonus = used / units * sigma[k, draw]
                shifted[k, used, draw] = suffix_costs[k + 1, used, draw] - bonus
        for used in range(units + 1):
            costs = suffix_costs[k, used]
            _minimize_sums(tables[k, : units + 1 - used], shifted[k, used:], costs)
            for draw in range(count):
                costs[draw] += used / units * sigma[k, draw]
    levels = np.empty(sigma.shape, np.int16)
    for draw in range(count):
        used = 0
        for k in range(d):
            level = _find_minimizer(tables[k, : units + 1 - used], shifted[k, used:], draw)
            levels[k, draw] = level
            used += level
    return levels


@compile_kernel
def solve_paths(edges: Array, costs: Array, sigma: Array) -> Array:
    """`edges` is sorted by tail, each tail is below its head, and the last node is the target."""
    count = sigma.shape[1]
    target = edges[:, 1].max()
    distances = np.full((target + 1, count), INFINITY)
    distances[0] = 0
    last_edges = np.zeros((target + 1, count), np.int64)
    for k in range(len(edges)):
        tail, head, last = distances[edges[k, 0]], distances[edges[k, 1]], last_edges[edges[k, 1]]
        for draw in range(count):
            distance = tail[draw] + costs[k] - sigma[k, draw]
            last[draw] = k if distance < head[draw] else last[draw]
            head[draw] = min(distance, head[draw])
    levels = np.zeros(sigma.shape, np.int16)
    for draw in range(count):
        node = target
        while node != 0:
            levels[last_edges[node, draw], draw] = 1
            node = edges[last_edges[node, draw], 0]
    return levels


@compile_kernel
def solve_knapsack(weights: Array, capacity: int, costs: Array, sigma: Array) -> Array:
    levels = np.zeros(sigma.shape, np.int16)
    gains = np.zeros((len(weights) + 1, capacity + 1))
    items = np.empty(len(weights), np.int64)  # those of positive gain
    for draw in range(len(sigma)):
        count = 0
        for k in range(len(weights)):
            gain, weight = sigma[draw, k] - costs[k], weights[k]
            if gain <= 0:
                continue
            for used in range(weight):
                gains[count + 1, used] = gains[count, used]
            skipped, taken, best = gains[count, weight:], gains[count], gains[count + 1, weight:]
            for used in range(len(best)):
                best[used] = max(skipped[used], taken[used] + gain)
            items[count] = k
            count += 1
        remaining = capacity
        for index in range(count - 1, -1, -1):
            if gains[index + 1, remaining] != gains[index, remaining]:
                levels[draw, items[index]] = 1
                remaining -= weights[items[index]]
    return levels


@compile_kernel
def solve_subset_by_insertion(size: int, costs: Array, sigma: Array) -> Array:
    levels = np.zeros(sigma.shape, np.int16)
    scores, indices = np.empty(size), np.zeros(size, np.int64)
    for draw in range(len(sigma)):
        scores[:] = threshold = INFINITY
        for k in range(len(costs)):
            score = costs[k] - sigma[draw, k]
            if score < threshold:
                slot = size - 1
                while slot > 0 and scores[slot - 1] > score:
                    scores[slot], indices[slot] = scores[slot - 1], indices[slot - 1]
                    slot -= 1
                scores[slot], indices[slot] = score, k
                threshold = scores[size - 1]
        for index in indices:
            levels[draw, index] = 1
    return levels


def solve_subset_by_partition(size: int, costs: Array, sigma: Array) -> Array:
    scores = costs - sigma
    thresholds = scores.min(axis=1) if size == 1 else np.partition(scores, size - 1)[:, size - 1]
    return np.asarray(scores <= thresholds[:, None], np.int16)


@compile_kernel
def solve_ranking_by_counting(costs: Array, sigma: Array) -> Array:
    levels = np.empty(sigma.shape, np.int16)
    for draw in range(len(sigma)):
        gains = sigma[draw] - costs
        for k in range(len(gains)):
            rank = 0
            for other in range(len(gains)):
                rank += gains[other] < gains[k]
            levels[draw, k] = rank
    return levels


def solve_ranking_by_sorting(costs: Array, sigma: Array) -> Array:
    levels = np.empty(sigma.shape, np.int16)
    np.put_along_axis(levels, np.argsort(sigma - costs), np.arange(len(costs), dtype=np.int16), 1)
    return levels


@compile_kernel
def _select_tree_edges(edges: Array, orders: Array) -> Array:
    levels = np.zeros(orders.shape, np.int16)
    parents = np.empty(edges.max() + 1, np.int64)
    for draw in range(len(orders)):
        for node in range(len(parents)):
            parents[node] = node
        component_count = len(parents)
        for k in orders[draw]:
            a, b = edges[k, 0], edges[k, 1]
            while parents[a] != a:
                parents[a] = parents[parents[a]]
                a = parents[a]
            while parents[b] != b:
                parents[b] = parents[parents[b]]
                b = parents[b]
            if a != b:
                parents[a], levels[draw, k] = b, 1
                component_count -= 1
                if component_count == 1:
                    break
    return levels


def solve_spanning_tree_by_kruskal(edges: Array, costs: Array, sigma: Array) -> Array:
    return _select_tree_edges(edges, np.argsort(costs - sigma))


@compile_kernel
def solve_spanning_tree_by_boruvka(edges: Array, costs: Array, sigma: Array) -> Array:
    levels = np.zeros(sigma.shape, np.int16)
    node_count = edges.max() + 1
    minima, cheapest = np.empty(node_count), np.empty(node_count, np.int64)
    for draw in range(len(sigma)):
        components, active, count = np.arange(node_count), np.arange(len(edges)), len(edges)
        while count > 0:
            minima[:] = INFINITY
            kept = 0
            for k in active[:count]:
                a, b = components[edges[k, 0]], components[edges[k, 1]]
                if a == b:
                    continue
                active[kept] = k
                kept += 1
                score = costs[k] - sigma[draw, k]
                for component in (a, b):
                    cheapest[component] = k if score < minima[component] else cheapest[component]
                    minima[component] = min(score, minima[component])
            count = kept
            for component in range(node_count):
                if minima[component] < INFINITY:
                    k = cheapest[component]
                    a, b = edges[k, 0], edges[k, 1]
                    while components[a] != a:
                        a = components[a]
                    while components[b] != b:
                        b = components[b]
                    components[a], levels[draw, k] = b, 1
            for node in range(node_count):
                while components[node] != components[components[node]]:
                    components[node] = components[components[node]]
    return levels


def solve_assignment_by_scipy(n: int, costs: Array, sigma: Array) -> Array:
    columns = np.array([linear_sum_assignment(m)[1] for m in (costs - sigma).reshape(-1, n, n)])
    return np.asarray(columns[:, :, None] == np.arange(n), np.int16).reshape(sigma.shape)


@compile_kernel
def solve_assignment_by_augmenting(n: int, costs: Array, sigma: Array) -> Array:
    """Column reduction, then a shortest augmenting path for each unassigned row."""
    levels = np.zeros(sigma.shape, np.int16)
    prices, distances = np.empty(n), np.empty(n)
    rows, columns = np.empty(n, np.int64), np.empty(n, np.int64)  # of each column, and of each row
    predecessors, pending = np.empty(n, np.int64), np.arange(n)
    for draw in range(len(sigma)):
        matrix = (costs - sigma[draw]).reshape(n, n)
        rows[:] = columns[:] = -1
        for j in range(n):
            i = 0
            for other in range(1, n):
                i = other if matrix[other, j] < matrix[i, j] else i
            prices[j] = matrix[i, j]
            if columns[i] < 0:
                rows[j], columns[i] = i, j
        for start in range(n):
            if columns[start] >= 0:
                continue
            distances[:] = INFINITY
            i, offset, count = start, 0.0, n
            while i >= 0:
                nearest, minimum = 0, INFINITY
                for index in range(count):
                    j = pending[index]
                    distance = offset + matrix[i, j] - prices[j]
                    predecessors[j] = i if distance < distances[j] else predecessors[j]
                    distances[j] = min(distance, distances[j])
                    nearest = index if distances[j] < minimum else nearest
                    minimum = min(distances[j], minimum)
                count -= 1
                j = pending[nearest]
                pending[nearest], pending[count] = pending[count], j
                i = rows[j]
                offset = minimum - matrix[i, j] + prices[j]
            for scanned in pending[count:]:
                prices[scanned] += distances[scanned] - minimum
            while j >= 0:
                i = rows[j] = predecessors[j]
                j, columns[i] = columns[i], j
        for i in range(n):
            levels[draw, i * n + columns[i]] = 1
    return levels
