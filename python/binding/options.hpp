/* The options that several parts share. */
#pragma once

#include <ketla/ketla.h>

#include <tuple>

/* By its name; a ValueError if there is none. */
ketla_algorithm algorithm_named(const char *name);

/* The kind, the first index and the one past the last, and the ends of the range. */
using Subset = std::tuple<ketla_subset, int64_t, int64_t, double, double>;

template <typename Options>
void set_subset(Options &options, const Subset &subset) {
    std::tie(options.subset, options.index_begin, options.index_end, options.range_low,
             options.range_high) = subset;
}

inline ketla_triangle triangle(bool upper) {
    return upper ? KETLA_UPPER : KETLA_LOWER;
}
