/* A LAPACK that answers queries, and computes nothing. mock_host.c is built several times, with
 * other names and integers. */
#ifndef KETLA_TESTS_MOCK_HOST_H
#define KETLA_TESTS_MOCK_HOST_H

#include <stdint.h>

/* A mock that gets a call sets INFO to the bits of its integers. It refuses the job X. */
enum { MOCK_BEST_LENGTH = 1 << 20, MOCK_MOST_WORDS = 26 };

typedef struct mock_record {
    int calls, refusals;
    void *words[MOCK_MOST_WORDS]; /* of the latest call, with the lengths of its letters */
} mock_record;

/* Each thread has its own. These are the mocks that the tests are linked to. */
mock_record *record(void);
mock_record *record_64(void);

#endif
