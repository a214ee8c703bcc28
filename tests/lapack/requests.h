/* Calls of LAPACK's drivers, with the arguments in the order of LAPACK's manual, and no more
 * workspace than that asks for. All memory lasts until the current case ends. */
#ifndef KETLA_TESTS_LAPACK_REQUESTS_H
#define KETLA_TESTS_LAPACK_REQUESTS_H

#include "tests/lapack/mock_host.h"
#include "tests/support/support.h"

/* It is column-major, with a gap of NaN below each column and a column of NaN after the last. */
typedef struct array {
    ketla_dtype dtype;
    int64_t rows, cols, stride;
    void *data;
} array;

array array_of(ketla_dtype dtype, host_matrix values);
array blank_array(ketla_dtype dtype, int64_t rows, int64_t cols);

/* Returns the leading block, and checks that all else is still NaN. */
host_matrix read_array(array a, int64_t rows, int64_t cols);

typedef struct request {
    const char *driver;  /* gesdd, gesvd, ev, evd or evr */
    const char *letters; /* the routine's first arguments */
    int bits;
    array a, values, u, vt; /* u is also Z */
    double low, high;
    int64_t first, last;
    int64_t shortfall[3]; /* what WORK, RWORK and IWORK lack */
    /* prepare() fills in the rest. */
    void *function, *words[MOCK_MOST_WORDS];
    int count;
    void *info, *found, *support, *work, *lwork;
} request;

void prepare(request *call);

/* Makes a prepared call, from any thread, and returns INFO. */
int64_t send_request(const request *call);

int64_t integer_at(const request *call, const void *integers, int64_t index);

/* The record of the mock that is this call's host. */
mock_record *host_record(const request *call);

/* Has libketla_lapack give calls of any order to the backend that a suite's arguments name. */
void take_all_calls(int argc, char **argv);

#endif
