#include "tests/support/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* These replace the C library's for the whole program, and run before a sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define REPLACEMENT UNCHECKED __attribute__((visibility("default")))

static strict_controls *_Atomic armed;

/* Counts an allocation that libketla asks for, as the strict backend counts its own. */
UNCHECKED static bool must_fail(const void *caller) {
    strict_controls *strict = armed;
    Dl_info place;
    if (strict == NULL || dladdr(caller, &place) == 0 ||
        strstr(place.dli_fname, "libketla.so") == NULL ||
        ++strict->counts.allocations != strict->settings.failing_allocation) {
        return false;
    }
    strict->counts.injected_faults++;
    return true;
}

REPLACEMENT void *malloc(size_t size) {
    static void *(*next)(size_t);
    if (next == NULL) {
        *(void **)&next = dlsym(RTLD_NEXT, "malloc");
    }
    return must_fail(__builtin_return_address(0)) ? NULL : next(size);
}

REPLACEMENT void *calloc(size_t nmemb, size_t size) {
    static void *(*next)(size_t, size_t);
    if (next == NULL) {
        *(void **)&next = dlsym(RTLD_NEXT, "calloc");
    }
    return must_fail(__builtin_return_address(0)) ? NULL : next(nmemb, size);
}

REPLACEMENT void *realloc(void *ptr, size_t size) {
    static void *(*next)(void *, size_t);
    if (next == NULL) {
        *(void **)&next = dlsym(RTLD_NEXT, "realloc");
    }
    return must_fail(__builtin_return_address(0)) ? NULL : next(ptr, size);
}

REPLACEMENT int posix_memalign(void **memptr, size_t alignment, size_t size) {
    static int (*next)(void **, size_t, size_t);
    if (next == NULL) {
        *(void **)&next = dlsym(RTLD_NEXT, "posix_memalign");
    }
    return must_fail(__builtin_return_address(0)) ? ENOMEM : next(memptr, alignment, size);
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
            CHECK(self->failures > 0 || self->may_allocate_nothing);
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
    armed = strict;
}

/* The arena's regrowth at the end of a call is free to fail. */
bool survives(fault *self, ketla_status status) {
    strict_controls *strict = armed;
    armed = NULL;
    strict->settings.failing_allocation = 0;
    self->reached = strict->counts.injected_faults > self->injected;
    if (status != KETLA_OK) {
        CHECK(self->reached);
        CHECK_EQUAL(status, KETLA_ERROR_MEMORY);
        self->failures++;
    }
    return status == KETLA_OK;
}
