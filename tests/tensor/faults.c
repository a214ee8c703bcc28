#include "tests/tensor/faults.h"

strict_controls *require_strict(void) {
    if (!suite_backend_is("strict")) {
        skip_because("it needs the strict backend's controls");
    }
    return control_strict();
}

static int64_t live_after_trimming(void) {
    REQUIRE_OK(ketla_context_trim(suite_context()));
    return require_strict()->counts.live_allocations;
}

bool each_fault(fault *self) {
    if (self->number == 0) {
        self->live = live_after_trimming();
    } else {
        end_case();
        CHECK_EQUAL(live_after_trimming(), self->live);
        if (!self->reached) {
            CHECK(self->failures > 0);
            return false;
        }
    }
    begin_case("allocation %d failing", ++self->number);
    return true;
}

void arm_fault(fault *self) {
    REQUIRE_OK(ketla_context_trim(suite_context()));
    strict_controls *strict = control_strict();
    self->injected = strict->counts.injected_faults;
    strict->settings.failing_allocation = strict->counts.allocations + self->number;
}

/* The arena's regrowth at the end of a call is free to fail. */
bool survives(fault *self, ketla_status status) {
    strict_controls *strict = control_strict();
    strict->settings.failing_allocation = 0;
    self->reached = strict->counts.injected_faults > self->injected;
    if (status != KETLA_OK) {
        CHECK(self->reached);
        CHECK_EQUAL(status, KETLA_ERROR_MEMORY);
        self->failures++;
    }
    return status == KETLA_OK;
}
