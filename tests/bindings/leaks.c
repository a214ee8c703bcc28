#include "tests/bindings/leaks.h"

#include "tests/support/support.h"

void all_contexts_tensors_and_plans_were_freed(void **state) {
    (void)state;
    const strict_counts *counts = &require_strict()->counts;
    REQUIRE_OK(ketla_context_trim(suite_context()));
    CHECK(counts->opened_lanes > 1);
    CHECK_EQUAL(counts->live_lanes, 1);
    CHECK_EQUAL(counts->live_allocations, 0);
}
