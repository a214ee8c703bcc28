#include "tests/support/strict.h"

#include <dlfcn.h>
#include <string.h>

#include "tests/support/cases.h"
#include "tests/support/suite.h"

static strict_controls *find_controls(void) {
    static strict_controls *controls;
    if (controls == NULL) {
        void *plugin = dlopen(KETLA_TEST_PLUGINS "/ketla-backend-strict.so", RTLD_NOW | RTLD_LOCAL);
        void *symbol = plugin != NULL ? dlsym(plugin, "ketla_strict_controls") : NULL;
        if (symbol == NULL) {
            STOP("the strict backend has no controls: %s", dlerror());
        }
        strict_controls *(*function)(void) = NULL;
        memcpy(&function, &symbol, sizeof function);
        controls = function();
    }
    return controls;
}

static void restore_settings(void *saved) {
    find_controls()->settings = *(const strict_settings *)saved;
}

strict_controls *control_strict(void) {
    strict_controls *controls = find_controls();
    strict_settings *saved = case_allocate(1, sizeof *saved);
    *saved = controls->settings;
    at_end_of_case(restore_settings, saved);
    return controls;
}

strict_controls *require_strict(void) {
    if (!suite_backend_is("strict")) {
        skip_because("it needs the strict backend's controls");
    }
    return control_strict();
}

void prefer_ragged_kernels(void) {
    enum { ORDER = 64 };
    if (!suite_backend_is("strict")) {
        return;
    }
    kt_tuning *tuning = &control_strict()->settings.tuning;
    for (kt_block_kind kind = KT_BLOCK_QR; kind <= KT_BLOCK_SVD; kind++) {
        tuning->small_max_order[kind] = ORDER;
        tuning->small_values_max_order[kind] = kind == KT_BLOCK_SVD ? 0 : ORDER;
    }
    use_context(NULL, NULL);
}

void prefer_joint_reduction(void) {
    if (suite_backend_is("strict")) {
        kt_tuning *tuning = &control_strict()->settings.tuning;
        tuning->joint_min_order[KT_BLOCK_EIGH] = tuning->joint_min_order[KT_BLOCK_SVD] = 3;
        use_context(NULL, NULL);
    }
}

device_costs costs_since(device_costs before) {
    const strict_counts *now = &find_controls()->counts;
    return (device_costs){now->launches - before.launches,
                          now->waits - before.waits,
                          now->uploaded_bytes - before.uploaded_bytes,
                          now->transfers - before.transfers,
                          now->factored_blocks - before.factored_blocks,
                          now->copied_blocks - before.copied_blocks,
                          now->multiplied_blocks - before.multiplied_blocks,
                          now->reduced_blocks - before.reduced_blocks,
                          now->expanded_vectors - before.expanded_vectors};
}

device_costs costs_so_far(void) {
    return costs_since((device_costs){0});
}

bool each_type_and_tuning(setting *at) {
    static const ketla_dtype types[] = {KETLA_F32,  KETLA_F64, KETLA_C64,
                                        KETLA_C128, KETLA_F32, KETLA_C64};
    enum { FIRST_UNWIDENED = 4 };
    int step = at->step;
    if (step > 0) {
        end_case();
    }
    if (step == (suite_backend_is("strict") ? COUNT_OF(types) : FIRST_UNWIDENED)) {
        return false;
    }
    *at = plain_setting(types[step]);
    at->step = step + 1;
    begin_case("%s%s, column-major", ketla_dtype_name(at->dtype),
               step >= FIRST_UNWIDENED ? " without fast_double" : "");
    if (step >= FIRST_UNWIDENED) {
        control_strict()->settings.tuning.fast_double = false;
        use_context(NULL, NULL);
    }
    return true;
}
