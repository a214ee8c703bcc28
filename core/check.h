/* Checks of a call's descriptors. Each gives kt_ok(), and passes over a null optional operand. */
#ifndef KETLA_CORE_CHECK_H
#define KETLA_CORE_CHECK_H

#include "core/arguments.h"

typedef enum kt_role {
    KT_INPUT,
    KT_OPTIONAL_INPUT,
    KT_REUSABLE_INPUT, /* may be the very same view as an output */
    KT_OUTPUT,
    KT_OPTIONAL_OUTPUT
} kt_role;

static inline bool kt_is_output(kt_role role) {
    return role == KT_OUTPUT || role == KT_OPTIONAL_OUTPUT;
}

typedef struct kt_operand {
    const char *name;
    const ketla_matrix *matrix;
    kt_role role;
} kt_operand;

/* Each descriptor by itself, its memory against the context's, and every output for overlap. */
bool kt_check_operand_list(kt_lane *lane, const kt_operand *operands, size_t count);

#define KT_CHECK_OPERANDS(lane, ...)                                                               \
    kt_check_operand_list(lane, (const kt_operand[]){__VA_ARGS__},                                 \
                          sizeof((const kt_operand[]){__VA_ARGS__}) / sizeof(kt_operand))

/* Before a descriptor's memory is freed: that a call on this backend has allocated it. */
bool kt_check_owner(kt_lane *lane, const char *name, uint32_t flags, ketla_space space);

/* Where an object that outlives a call has its memory. */
typedef struct kt_home {
    const kt_backend *backend;
    int32_t ordinal;
} kt_home;

kt_home kt_home_of(kt_lane *lane);
bool kt_check_home(kt_lane *lane, const char *name, kt_home home);

#endif
