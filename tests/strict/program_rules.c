#include "tests/strict/program_rules.h"

#include <stdlib.h>

#include "tests/strict/reference.h"

enum { MOST_CHECKED_ENTRIES = 1 << 22 };

typedef struct window {
    int32_t buffer, modes;
    int64_t offset;
    const int64_t *extents, *strides;
    bool written;
} window;

typedef void visitor(void *state, const window *seen);

static void visit_factor(const kt_factor *factor, int64_t rows, int64_t cols, bool written,
                         visitor *visit, void *state) {
    EXPECT((factor->col_stride == 1 && factor->row_stride >= cols) ||
           (factor->row_stride == 1 && factor->col_stride >= rows));
    visit(state, &(window){factor->buffer, 2, factor->offset, (int64_t[]){cols, rows},
                           (int64_t[]){factor->col_stride, factor->row_stride}, written});
}

static void visit_product(const kt_product *product, visitor *visit, void *state) {
    EXPECT(product->update >= 0 && product->update <= (KT_ACCUMULATES | KT_TAKES_FACTORS));
    EXPECT(product->c.col_stride == 1 && product->c.conjugated == 0);
    visit_factor(&product->a, product->rows, product->inner, false, visit, state);
    visit_factor(&product->b, product->inner, product->cols, false, visit, state);
    visit_factor(&product->c, product->rows, product->cols, true, visit, state);
}

static void visit_gather(const kt_lists *lists, const kt_gather *gather, visitor *visit,
                         void *state) {
    EXPECT(gather->update >= 0 && gather->update <= (KT_ACCUMULATES | KT_TAKES_FACTORS));
    EXPECT(gather->modes >= 1 && gather->modes <= KETLA_MAX_MODES);
    EXPECT(gather->shape >= 0 && gather->shape + 2 * gather->modes <= lists->number_count);
    EXPECT(gather->sources == 0 || (gather->sources > 0 && gather->first_source >= 0 &&
                                    gather->first_source + gather->sources <= lists->source_count));
    const int64_t *extents = lists->numbers + gather->shape;
    const int64_t *strides = extents + gather->modes;
    for (int32_t i = 0; i < gather->modes; i++) {
        EXPECT(strides[i] > (i > 0 ? strides[i - 1] : 0));
    }
    visit(state, &(window){gather->buffer, gather->modes, gather->offset, extents, strides, true});
    for (int32_t k = 0; k < gather->sources; k++) {
        const kt_source *source = &lists->sources[gather->first_source + k];
        EXPECT(source->strides >= 0 && source->strides + gather->modes <= lists->number_count);
        visit(state, &(window){source->buffer, gather->modes, source->offset, extents,
                               lists->numbers + source->strides, false});
    }
}

static void visit_stage(const kt_lists *lists, const kt_stage *stage, visitor *visit, void *state) {
    EXPECT(stage->first >= 0 && stage->count > 0);
    EXPECT(stage->first + stage->count <=
           (stage->multiplies ? lists->product_count : lists->gather_count));
    for (int64_t i = stage->first; i < stage->first + stage->count; i++) {
        if (stage->multiplies) {
            visit_product(&lists->products[i], visit, state);
        } else {
            visit_gather(lists, &lists->gathers[i], visit, state);
        }
    }
}

typedef struct survey {
    int32_t buffer_count;
    int64_t *reaches;
} survey;

static void reach(void *state, const window *seen) {
    survey *found = state;
    EXPECT(seen->buffer >= 0 && seen->buffer < found->buffer_count && seen->offset >= 0);
    int64_t end = kt_size_sum(seen->offset, 1);
    for (int32_t i = 0; i < seen->modes; i++) {
        EXPECT(seen->extents[i] > 0 && seen->strides[i] >= 0);
        end = kt_size_sum(end, kt_size_product(seen->extents[i] - 1, seen->strides[i]));
    }
    found->reaches[seen->buffer] = kt_max(found->reaches[seen->buffer], end);
}

void strict_check_records(const kt_lists *lists, int64_t *reaches) {
    EXPECT(lists->stage_count > 0 && ketla_dtype_size(lists->dtype) > 0);
    for (int32_t i = 0; i < lists->buffer_count; i++) {
        reaches[i] = 0;
    }
    for (int64_t s = 0; s < lists->stage_count; s++) {
        visit_stage(lists, &lists->stages[s], reach, &(survey){lists->buffer_count, reaches});
    }
}

/* An entry's stamp is twice the number of the last stage that touched it, plus 1 if it wrote. */
typedef struct ledger {
    const int64_t *starts;
    uint32_t *stamps, reading;
    int64_t budget;
} ledger;

UNSANITIZED static void stamp_modes(ledger *book, const window *seen, int32_t mode, int64_t at) {
    for (int64_t i = 0; i < seen->extents[mode] && book->budget > 0;
         i++, at += seen->strides[mode]) {
        if (mode > 0) {
            stamp_modes(book, seen, mode - 1, at);
            continue;
        }
        bool stage_has_no_clash = book->stamps[at] < book->reading + !seen->written;
        EXPECT(stage_has_no_clash);
        book->stamps[at] = book->reading + seen->written;
        book->budget--;
    }
}

static void stamp(void *state, const window *seen) {
    ledger *book = state;
    stamp_modes(book, seen, seen->modes - 1, book->starts[seen->buffer] + seen->offset);
}

void strict_check_clashes(const kt_lists *lists, const int64_t *starts, int64_t entries) {
    uint32_t *stamps =
        entries <= MOST_CHECKED_ENTRIES ? calloc((size_t)entries, sizeof *stamps) : NULL;
    ledger book = {starts, stamps, 2, MOST_CHECKED_ENTRIES};
    for (int64_t s = 0; s < lists->stage_count && stamps != NULL; s++, book.reading += 2) {
        visit_stage(lists, &lists->stages[s], stamp, &book);
    }
    free(stamps);
}
