/* Bringing a caller's sparse matrix into the backend's memory, and checking its arrays. */
#ifndef KETLA_SPARSE_INPUT_H
#define KETLA_SPARSE_INPUT_H

#include "core/lane.h"

/* For a descriptor that has passed its own check. What it gives is valid, flagged canonical if it
 * is, and has aligned values, which may still be conjugated. */
ketla_sparse kt_sparse_input(kt_lane *lane, const char *name, ketla_sparse outside);

#endif
