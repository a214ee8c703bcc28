#include "tests/support/pool.h"

#include "tests/support/cases.h"
#include "tests/support/suite.h"

static void *pool_allocate(void *user, int64_t bytes, void *stream) {
    pool *self = user;
    self->allocations++;
    self->stream = stream;
    for (int i = 0; i < POOL_BLOCKS && !self->exhausted; i++) {
        ketla_matrix *block = &self->blocks[i];
        if (block->data == NULL) {
            ketla_context *source = suite_shared_context();
            if (ketla_matrix_alloc(source, KETLA_F32, bytes / 4 + 4, 1, block) != KETLA_OK ||
                ketla_context_wait(source) != KETLA_OK) {
                return NULL;
            }
            self->live++;
            return (char *)block->data + 16;
        }
    }
    return NULL;
}

/* The blocks are freed only when the case ends, as the stream may still be using them. */
static void pool_release(void *user, void *memory, int64_t bytes, void *stream) {
    pool *self = user;
    bool known = false;
    for (int i = 0; i < POOL_BLOCKS; i++) {
        const ketla_matrix *block = &self->blocks[i];
        known = known || (block->data == (char *)memory - 16 && block->rows == bytes / 4 + 4);
    }
    self->mismatches += !known || stream != self->stream;
    self->live--;
}

void empty_pool(void *user) {
    pool *self = user;
    CHECK_EQUAL(self->live, 0);
    CHECK_EQUAL(self->mismatches, 0);
    for (int i = 0; i < POOL_BLOCKS; i++) {
        CHECK_EQUAL(ketla_matrix_free(suite_shared_context(), &self->blocks[i]), KETLA_OK);
    }
}

pool *use_pool(void) {
    pool *self = case_allocate(1, sizeof *self);
    at_end_of_case(empty_pool, self);
    ketla_context_options options = {sizeof options, .user = self, .allocate = pool_allocate,
                                     .release = pool_release};
    use_context(NULL, &options);
    return self;
}
