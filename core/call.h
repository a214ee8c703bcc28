/* The bracket around every public call, and the structs that cross it. */
#ifndef KETLA_CORE_CALL_H
#define KETLA_CORE_CALL_H

#include "core/lane.h"

/* Gives the context's lane. For a null context it leaves a message and gives null, and the caller
 * returns KETLA_ERROR_ARGUMENT. */
kt_lane *kt_call_begin(ketla_context *context, const char *function);

/* Releases the call's scratch, publishes its message, and gives its status. */
ketla_status kt_call_end(kt_lane *lane);

/* The same, and hands `result` to the caller's report, if there is one and the status comes with
 * one: success, want of capacity, or no convergence after some steps. */
ketla_status kt_call_end_reporting(kt_lane *lane, ketla_report *result, ketla_report *report);

/* Runs code of the caller's, outside the backend, that may make public calls on the context. They
 * take their scratch above the lane's, and leave its progress where it is. A status other than
 * KETLA_OK fails the lane, with the message of the nested call that gave it, if one did. */
void kt_call_back(kt_lane *lane, const char *name,
                  ketla_status (*callback)(void *subject, ketla_context *context), void *subject);

/* Copies a caller's sized struct, or null, to ours; fields that it lacks become zero. Fails if it
 * was not initialised, or sets a field that this version does not know. */
bool kt_read_struct(kt_lane *lane, const char *name, const void *given, void *ours, int64_t size);

/* Checks the size field of a struct, or null, that the call is to fill. */
bool kt_check_struct(kt_lane *lane, const char *name, const void *given);

/* Fills as much of the caller's struct as both versions have, and leaves its size field. */
void kt_write_struct(const void *ours, int64_t size, void *given);

static inline bool kt_check_pointer(kt_lane *lane, const char *name, const void *pointer) {
    if (pointer == NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is null", name);
    }
    return pointer != NULL && kt_ok(lane);
}

/* Fails unless `value` is from `low` to `high`. */
bool kt_check_range(kt_lane *lane, const char *name, int64_t value, int64_t low, int64_t high);

/* Fails unless the algorithm is auto, vendor, or has its bit set in `others`. */
bool kt_check_algorithm(kt_lane *lane, ketla_algorithm algorithm, uint32_t others);

#endif
