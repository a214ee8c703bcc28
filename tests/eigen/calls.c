#include "tests/eigen/calls.h"

enum { FEW = 5 };

#define FEW_PAIRS .vectors = true, .subset = KETLA_SUBSET_INDEX, .end = FEW

static const question questions[] = {
    {.algorithm = KETLA_ALGORITHM_BISECTION},
    {KETLA_ALGORITHM_BISECTION, FEW_PAIRS},
    {KETLA_ALGORITHM_DIVIDE, .vectors = true},
    {KETLA_ALGORITHM_DIVIDE, FEW_PAIRS},
    {.algorithm = KETLA_ALGORITHM_ONE_STAGE},
    {KETLA_ALGORITHM_ONE_STAGE, .vectors = true},
    {.algorithm = KETLA_ALGORITHM_TWO_STAGE},
    {KETLA_ALGORITHM_TWO_STAGE, .vectors = true},
    {KETLA_ALGORITHM_TWO_STAGE, .overwrite = true},
    {KETLA_ALGORITHM_TWO_STAGE, FEW_PAIRS, .overwrite = true},
    {KETLA_ALGORITHM_TWO_STAGE, .vectors = true, .overwrite = true},
};

static bool is_dense(const eigen_call *self) {
    return self->asked.algorithm == KETLA_ALGORITHM_ONE_STAGE ||
           self->asked.algorithm == KETLA_ALGORITHM_TWO_STAGE;
}

eigen_call repeat_of_eigen_call(const eigen_call *original) {
    eigen_call self = *original;
    int64_t n = self.entries[0].rows;
    int64_t count = self.asked.subset == KETLA_SUBSET_INDEX ? FEW : n;
    self.inputs[0] = (self.asked.overwrite ? input_output : input)(self.at, self.entries[0]);
    self.inputs[1] = is_dense(&self) ? NULL : input(self.at, self.entries[1]);
    self.w = output(with_real_type(self.at), count, 1);
    self.v = self.asked.vectors ? output(self.at, n, count) : NULL;
    self.report = (ketla_report)KETLA_REPORT_INIT;
    return self;
}

bool each_eigen_call(eigen_call *self, setting at, int64_t order) {
    int step = self->step;
    if (step > 0) {
        end_case();
    }
    if (step == COUNT_OF(questions)) {
        return false;
    }
    question asked = questions[step];
    *self = (eigen_call){.at = at, .asked = asked, .step = step + 1};
    begin_case("%s, %s %s of order %d by %s%s", ketla_dtype_name(at.dtype),
               asked.subset == KETLA_SUBSET_ALL ? "all" : "a few",
               asked.vectors ? "pairs" : "values", (int)order,
               ketla_algorithm_name(asked.algorithm), asked.overwrite ? ", overwriting" : "");
    if (is_dense(self)) {
        host_matrix a = host_rounded(sample_hermitian(at.dtype, order), at.dtype);
        self->entries[0] = host_triangle(a, KETLA_LOWER, 7);
    } else {
        self->at = with_real_type(at);
        tridiagonal t = rounded_tridiagonal(sample_tridiagonal(order), self->at.dtype);
        self->entries[0] = t.d;
        self->entries[1] = t.e;
    }
    *self = repeat_of_eigen_call(self);
    return true;
}

ketla_status run_eigen_call(eigen_call *self) {
    question asked = self->asked;
    if (is_dense(self)) {
        ketla_eigh_options options = {sizeof options, asked.algorithm, .subset = asked.subset,
                                      .overwrite = asked.overwrite, .index_end = asked.end};
        return ketla_eigh(suite_context(), self->inputs[0], self->w, self->v, &options,
                          &self->report);
    }
    ketla_tridiagonal_options options = {sizeof options, asked.algorithm, asked.subset,
                                         .index_end = asked.end};
    return ketla_tridiagonal_eigh(suite_context(), self->inputs[0], self->inputs[1], self->w,
                                  self->v, &options, &self->report);
}

void check_same_bits(const eigen_call *actual, const eigen_call *expected) {
    check_close("w", fetch(actual->w), fetch(expected->w), 0);
    if (actual->v != NULL) {
        check_close("v", fetch(actual->v), fetch(expected->v), 0);
    }
}

void check_input_intact(const eigen_call *self) {
    check_close("the input", fetch(self->inputs[0]), self->entries[0], 0);
}
