/* Programs compute what their records say, from single entries to the largest tiles of a kernel. */
#include <inttypes.h>

#include "tests/program/random_records.h"

TEST(random_programs_match_plain_loops) {
    static const int64_t largest[] = {3, 9, 20, 70, 300}, targets[] = {300, 100, 40, 12, 4};
    for (setting at = {0}; each_type(&at);) {
        for (int draw = 0; draw < 100; draw++) {
            begin_case("draw %d", draw);
            check_draft(sample_draft(at.dtype, 2 + 2 * sample_below(3), targets[draw % 5],
                                     largest[draw % 5]));
            end_case();
        }
    }
}

TEST(one_program_runs_on_buffers_in_any_layout_and_memory_with_any_factors) {
    for (setting at = {0}; each_setting(&at);) {
        draft *own = sample_draft(at.dtype, 4, 10, 9);
        begin_stage(own, true); /* in case that no other takes the factors */
        const ketla_program *program = prepare_draft(own);
        for (int run = 0; run < 2; run++) {
            ketla_scalar alpha = sample_coefficient(at.dtype);
            check_run(at, own, program, alpha, run == 0 ? ketla_real(0) : ketla_real(-2));
        }
    }
}

TEST(a_program_may_have_many_buffers) {
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, at.dtype == KETLA_F64 ? 700 : 40, 6000);
        for (int s = 0; s < 2; s++) {
            begin_stage(own, false);
            for (int i = 0; i < 200; i++) {
                add_random_gather(own, 30);
                add_random_sum(own, 5);
            }
        }
        check_draft(own);
    }
}

TEST(rows_of_every_length_add_any_number_of_sources) {
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, 2, 70 * 200);
        begin_stage(own, at.dtype % 2 == 0);
        for (int64_t length = 1; length <= 70; length++) {
            for (int64_t sources = 1; sources <= 18; sources++) {
                add_gather(own, 2, (int64_t[]){1 + sample_below(9), length}, sources, false);
            }
        }
        check_draft(own);
    }
}

TEST(products_of_every_orientation_cross_the_edges_of_tiles) {
    static const int64_t extents[] = {1, 2, 3, 7, 8, 9, 16, 17, 31, 33, 64, 65, 130};
    enum { EXTENTS = COUNT_OF(extents) };
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, 2, 8 * EXTENTS * EXTENTS);
        begin_stage(own, at.dtype % 2 == 1);
        for (int i = 0; i < 8 * EXTENTS * EXTENTS; i++) {
            int64_t inner = i % 29 == 0 ? 300 : extents[sample_below(EXTENTS)];
            add_sum(own, extents[i / 8 % EXTENTS], extents[i / 8 / EXTENTS], inner, 1, i % 8);
        }
        check_draft(own);
    }
}

TEST(large_products_run_beside_small_ones) {
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, 2, 200);
        begin_stage(own, at.dtype % 2 == 0);
        add_sum(own, 301, 499, 703, 1, at.dtype)->coefficient = ketla_real(1);
        add_sum(own, 513, 290, 301, 1, at.dtype + 3)->coefficient = ketla_real(-0.5);
        add_sum(own, 1100, 61, 60, 1, at.dtype + 2)->coefficient = ketla_real(1);
        add_sum(own, 900, 50, 900, 1, at.dtype + 1)->coefficient = ketla_real(2);
        for (int i = 0; i < 50; i++) {
            add_random_sum(own, 40);
        }
        check_draft(own);
    }
}

TEST(a_product_that_is_alone_in_its_stage_may_be_large) {
    draft *own = new_draft(KETLA_F64, 2, 1);
    begin_stage(own, false);
    add_sum(own, 700, 520, 390, 1, 7)->coefficient = ketla_real(1);
    check_draft(own);
}

typedef struct large_gather {
    int64_t modes, shape[6], sources;
    bool permutes;
} large_gather;

TEST(large_gathers_copy_permute_and_add) {
    static const large_gather cases[] = {
        {2, {1501, 1403}, 1, true},    {6, {7, 9, 8, 10, 6, 11}, 1, true},
        {3, {70, 65, 67}, 3, true},    {2, {150, 170}, 2, true},
        {2, {601, 555}, 3, false},     {1, {400001}, 2, false},
        {3, {300, 290, 3}, 1, false},  {5, {12, 13, 11, 12, 14}, 2, false},
        {4, {200, 2, 3, 190}, 1, true}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            begin_case("gather %d", i);
            draft *own = new_draft(at.dtype, 2, 200);
            begin_stage(own, sample_below(3) == 0);
            ketla_program_move *first = own->next_move;
            add_gather(own, cases[i].modes, cases[i].shape, cases[i].sources, cases[i].permutes);
            first->coefficient = ketla_real((i + at.dtype) % 2 == 0 ? 1 : -1);
            for (int k = 0; k < 10; k++) {
                add_random_gather(own, 400);
            }
            check_draft(own);
            end_case();
        }
    }
}

TEST(many_records_add_up_in_one_window) {
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, 4, 12000);
        for (int s = 0; s < 2; s++) {
            begin_stage(own, s == 1);
            add_gather(own, 2, (int64_t[]){3, 5}, s == 0 ? 5000 : 300, s == 1);
            add_gather(own, 2, (int64_t[]){4, 3}, 200, s == 0);
            for (int64_t orientation = 0; orientation < 8; orientation += 2) {
                add_sum(own, 5, 1 + orientation, 4, 30 + 100 * orientation, orientation);
            }
            add_sum(own, 1, 6, 4, 70, s);
        }
        check_draft(own);
    }
}

/* Equal terms are the worst case, as their roundings do not cancel. */
static void check_sum_of_tenths(draft *own, int64_t terms) {
    host_matrix values[] = {host_zeros(own->lengths[0], 1), host_constant(own->lengths[1], 1, 1)};
    values[1] = host_rounded(host_scaled(0.1, values[1]), own->dtype);
    double complex tenth = values[1].data[0];
    double complex sum = (double)terms * (own->stages[0].move_count > 0 ? tenth : tenth * tenth);
    host_matrix result = run_draft(plain_setting(own->dtype), own, prepare_draft(own),
                                   ketla_real(1), ketla_real(0), values)[0];
    check_close("the sum", result, host_constant(result.rows, 1, sum), 1e-4 * cabs(sum));
}

static draft *draft_of_one_sum(ketla_dtype dtype, int64_t records, int64_t entries,
                               int64_t inputs) {
    draft *own = new_draft(dtype, 2, records);
    own->lengths[0] = entries;
    own->lengths[1] = inputs;
    begin_stage(own, false);
    return own;
}

TEST(long_sums_keep_their_accuracy_in_single_precision) {
    enum { INNER = 600000, RECORDS = 100000 };
    for (int i = 0; i < 8; i++) {
        ketla_dtype dtype = i % 2 == 0 ? KETLA_F32 : KETLA_C64;
        int64_t n = i < 4 ? 1 : 3, inner = i / 2 % 2 == 0 ? INNER : INNER / 20;
        begin_case("%s, order %" PRId64 ", inner %" PRId64, ketla_dtype_name(dtype), n, inner);
        draft *own = draft_of_one_sum(dtype, 1, n * n, n * inner);
        add_product(own, (ketla_program_product){n,
                                                 n,
                                                 inner,
                                                 {1, KETLA_FLAG_CONJUGATE, 0, inner, 1},
                                                 {1, 0, 0, n, 1},
                                                 {0, 0, 0, n, 1},
                                                 {1, 0},
                                                 0,
                                                 0});
        check_sum_of_tenths(own, inner);
        end_case();
    }
    draft *moves = draft_of_one_sum(KETLA_F32, RECORDS, 3, 3);
    draft *products = draft_of_one_sum(KETLA_F32, RECORDS, 1, 1);
    const int64_t *shape = NUMBERS(3);
    for (int i = 0; i < RECORDS; i++) {
        add_move(moves, (ketla_program_move){1, shape, .source = {.buffer = 1},
                                             .coefficient = ketla_real(1)});
        add_product(products, (ketla_program_product){1, 1, 1, .a = {.buffer = 1},
                                                      .b = {.buffer = 1}, .coefficient = {1, 0}});
    }
    check_sum_of_tenths(moves, RECORDS);
    check_sum_of_tenths(products, RECORDS);
}

/* CUDA gives each of these to cuBLAS. */
TEST(several_very_large_products_of_a_stage_all_arrive) {
    const int64_t products = 3, n = 384, inner = 4096;
    draft *own = draft_of_one_sum(KETLA_F32, products, products * n * n, n * inner);
    for (int64_t i = 0; i < products; i++) {
        add_product(own, (ketla_program_product){n, n, inner, .a = {1, 0, 0, inner, 1},
                                                 .b = {1, 0, 0, n, 1}, .c = {0, 0, i * n * n, n, 1},
                                                 .coefficient = {1, 0}});
    }
    check_sum_of_tenths(own, inner);
}

TEST(long_products_match_plain_loops) {
    for (setting at = {0}; each_type(&at);) {
        draft *own = new_draft(at.dtype, 2, 10);
        begin_stage(own, true);
        for (int64_t orientation = 0; orientation < 8; orientation++) {
            add_sum(own, 1 + 9 * orientation, 20 - 2 * orientation, 4100 + 700 * orientation, 1,
                    orientation);
        }
        add_sum(own, 2, 3, 140000, 1, at.dtype)->coefficient = ketla_real(1);
        check_draft(own);
    }
}

TEST(a_lone_move_with_the_coefficient_one_copies_exactly) {
    static const double specials[] = {-0.0, INFINITY, -INFINITY, NAN, 0x1p-140, 0.375};
    for (setting at = {0}; each_type(&at);) {
        draft *own = draft_of_one_sum(at.dtype, 2, 72, 36);
        host_matrix values[] = {host_zeros(72, 1), host_zeros(36, 1)};
        for (int k = 0; k < 36; k++) {
            double im = ketla_dtype_is_complex(at.dtype) ? specials[k / 6] : 0;
            values[1].data[k] = complex_of(specials[k % 6], im);
        }
        ketla_program_move move = {2, NUMBERS(6, 6), .source = {.buffer = 1},
                                   .coefficient = ketla_real(1)};
        add_move(own, move);
        move.order = (const int32_t[]){1, 0};
        move.target.offset = 36;
        add_move(own, move);
        host_matrix result =
            run_draft(at, own, prepare_draft(own), ketla_real(1), ketla_real(0), values)[0];
        for (int k = 0; k < 72; k++) {
            double complex expected = values[1].data[k < 36 ? k : k % 6 * 6 + k / 6 - 6];
            const double parts[][2] = {{creal(result.data[k]), creal(expected)},
                                       {cimag(result.data[k]), cimag(expected)}};
            for (int part = 0; part < 2; part++) {
                double x = parts[part][0], y = parts[part][1];
                CHECK_THAT(isnan(y) ? isnan(x) : x == y && !signbit(x) == !signbit(y),
                           "entry %d has %g for %g", k, x, y);
            }
        }
    }
}

/* Buffer 0 is written and holds NaN, buffer 1 holds ones, and buffer 2 NaN. */
TEST(what_is_multiplied_by_zero_is_not_read) {
    for (setting at = {0}; each_type(&at);) {
        const host_matrix values[] = {host_constant(16, 1, NAN), host_constant(4, 1, 1),
                                      host_constant(4, 1, NAN)};
        draft *own = new_draft(at.dtype, 3, 8);
        memcpy(own->lengths, (int64_t[]){16, 4, 4}, 3 * sizeof(int64_t));
        for (int32_t s = 0; s < 2; s++) {
            begin_stage(own, s == 1);
            for (int32_t buffer = 1 + s; buffer <= 2; buffer++) {
                ketla_scalar coefficient = ketla_real(buffer == 1 + s ? 3 : 0);
                ketla_matrix_window factor = {buffer, 0, 0, 2, 1};
                add_move(own, (ketla_program_move){1, NUMBERS(4), .source = {.buffer = buffer},
                                                   .target = {.offset = 8 * s},
                                                   .coefficient = coefficient});
                add_product(
                    own, (ketla_program_product){
                             2, 2, 2, factor, factor, {0, 0, 8 * s + 4, 2, 1}, coefficient, 0, 0});
            }
        }
        host_matrix expected = host_zeros(16, 1);
        host_set_block(expected, 0, 0, host_constant(4, 1, 3));
        host_set_block(expected, 4, 0, host_constant(4, 1, 6));
        check_close("the result",
                    run_draft(at, own, prepare_draft(own), ketla_real(0), ketla_real(0), values)[0],
                    expected, 0);
    }
}

TEST(programs_without_work_run) {
    draft *own = new_draft(KETLA_F64, 2, 1);
    own->lengths[1] = 5;
    check_draft(own);
    begin_stage(own, false);
    add_move(own, (ketla_program_move){2, NUMBERS(4, 0), .coefficient = ketla_real(1)});
    check_draft(own);
}

TEST(a_run_costs_a_launch_a_stage_however_many_records_it_has) {
    require_strict();
    for (int64_t targets = 3; targets <= 3000; targets *= 10) {
        draft *own = new_draft(KETLA_F64, 2, 3 * targets);
        for (int s = 0; s < 3; s++) {
            begin_stage(own, false);
            for (int64_t i = 0; i < targets; i++) {
                if (s == 1) {
                    add_sum(own, 3, 4, 2, 1, i)->coefficient = ketla_real(1);
                } else {
                    add_gather(own, 2, (int64_t[]){3, 4}, 1, true);
                    own->next_move[-1].coefficient = ketla_real(2);
                }
            }
        }
        const host_matrix *values = sample_buffers(own);
        setting at = plain_setting(KETLA_F64);
        const ketla_matrix buffers[] = {*input_output(at, values[0]), *input_output(at, values[1])};
        device_costs before = costs_so_far();
        const ketla_program *program = prepare_draft(own);
        device_costs making = costs_since(before);
        CHECK(making.uploaded_bytes > 0 && making.waits == 0);

        before = costs_so_far();
        REQUIRE_OK(
            ketla_program_run(suite_context(), program, ketla_real(1), ketla_real(0), 2, buffers));
        device_costs running = costs_since(before);
        CHECK_EQUAL(running.launches, 3);
        CHECK_EQUAL(running.uploaded_bytes + running.waits + running.transfers, 0);
    }
}

TEST(a_host_buffer_moves_only_in_the_directions_that_it_must) {
    require_strict();
    draft *own = draft_of_one_sum(KETLA_F64, 1, 100, 100);
    add_move(own, (ketla_program_move){1, NUMBERS(100), .source = {.buffer = 1},
                                       .coefficient = ketla_real(2)});
    const ketla_program *program = prepare_draft(own);
    device_costs before = costs_so_far();
    check_run((setting){.dtype = KETLA_F64, .space = KETLA_HOST}, own, program, ketla_real(1),
              ketla_real(0));
    CHECK_EQUAL(costs_since(before).transfers, 2);
}

TEST(one_thread_and_several_agree_with_plain_loops) {
    for (int32_t threads = 1; threads <= 5 && suite_backend_is("cpu"); threads += 2) {
        begin_case("%d threads", threads);
        use_context(NULL,
                    &(ketla_context_options){sizeof(ketla_context_options), .threads = threads});
        for (int draw = 0; draw < 8; draw++) {
            check_draft(
                sample_draft(KETLA_F32 + draw % 4, 4, draw < 4 ? 8 : 200, draw < 4 ? 400 : 40));
        }
        end_case();
    }
    if (!suite_backend_is("cpu")) {
        skip_because("only the CPU shares a stage among threads");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match_plain_loops),
        cmocka_unit_test(one_program_runs_on_buffers_in_any_layout_and_memory_with_any_factors),
        cmocka_unit_test(a_program_may_have_many_buffers),
        cmocka_unit_test(rows_of_every_length_add_any_number_of_sources),
        cmocka_unit_test(products_of_every_orientation_cross_the_edges_of_tiles),
        cmocka_unit_test(large_products_run_beside_small_ones),
        cmocka_unit_test(a_product_that_is_alone_in_its_stage_may_be_large),
        cmocka_unit_test(large_gathers_copy_permute_and_add),
        cmocka_unit_test(many_records_add_up_in_one_window),
        cmocka_unit_test(long_sums_keep_their_accuracy_in_single_precision),
        cmocka_unit_test(several_very_large_products_of_a_stage_all_arrive),
        cmocka_unit_test(long_products_match_plain_loops),
        cmocka_unit_test(a_lone_move_with_the_coefficient_one_copies_exactly),
        cmocka_unit_test(what_is_multiplied_by_zero_is_not_read),
        cmocka_unit_test(programs_without_work_run),
        cmocka_unit_test(a_run_costs_a_launch_a_stage_however_many_records_it_has),
        cmocka_unit_test(a_host_buffer_moves_only_in_the_directions_that_it_must),
        cmocka_unit_test(one_thread_and_several_agree_with_plain_loops),
    };
    return RUN_SUITE(argc, argv, tests);
}
