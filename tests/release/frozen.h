/* Assertions on what a program has compiled into itself. */
#ifndef KETLA_TESTS_RELEASE_FROZEN_H
#define KETLA_TESTS_RELEASE_FROZEN_H

#include "ketla/ketla.h"

#define CONSTANT(name, value) _Static_assert((name) == (value), #name)
#define FIELD(type, name, offset, held)                                                            \
    _Static_assert(offsetof(type, name) == (offset) &&                                             \
                       __builtin_types_compatible_p(__typeof__(((type *)NULL)->name), held),       \
                   #name)
#define FIXED(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)

#endif
