// The noise vectors that a table of queries implies for its round and for the earlier rounds, which
// share Z with it.
#pragma once

#include <cstddef>
#include <span>

#include "model/noise/exact_noise.h"
#include "oracle/queries/oracle_queries.h"

namespace ftpl {

// The sigma of `round` is that of the request's round divided by this ratio.
double compute_relative_rate(const QueryRequest& request, std::size_t round);

// The exact values of the sigmas of `round`, given that those of the request's round are among
// `values`, which must outlive the result.
ExactNoise make_query_noise(const QueryRequest& request, std::size_t round,
                            std::span<const double> values);

}  // namespace ftpl
