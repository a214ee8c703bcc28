#include "models.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BOND_TERMS = 4 };

struct model_kind {
    const char *name;
    site_basis basis;
    int64_t neel[2]; /* the states of the two sublattices */
    bool has_holes;  /* which are in state 0 */
    term on_site, on_bond[MOST_BOND_TERMS];
};

/* Spins count their states from the highest Sz. The ladder operators of spin 1 lack their factor of
 * the root of 2, which the weights supply. */
static const site_operator half_z = {{{0.5}, {0, -0.5}}}, half_raise = {{{0, 1}}},
                           half_lower = {{{0}, {1}}}, flip = {{{0, 1}, {1}}};
static const site_operator one_z = {{{1}, {0}, {0, 0, -1}}}, one_raise = {{{0, 1}, {0, 0, 1}}},
                           one_lower = {{{0}, {1}, {0, 1}}};

/* BOTH is c+_up c+_down on the empty site. */
enum { EMPTY, UP, DOWN, BOTH };
static const site_operator add_up = {{[UP][EMPTY] = 1, [BOTH][DOWN] = 1}};
static const site_operator take_up = {{[EMPTY][UP] = 1, [DOWN][BOTH] = 1}};
static const site_operator add_down = {{[DOWN][EMPTY] = 1, [BOTH][UP] = -1}};
static const site_operator take_down = {{[EMPTY][DOWN] = 1, [UP][BOTH] = -1}};
static const site_operator count_pairs = {{[BOTH][BOTH] = 1}};

static const model_kind kinds[] = {
    {.name = "heisenberg",
     .basis = {{.count = 1}, 2, .charges = {{1}, {-1}}},
     .neel = {0, 1},
     .on_bond = {{1, &half_z, .b = &half_z},
                 {0.5, &half_raise, .b = &half_lower},
                 {0.5, &half_lower, .b = &half_raise}}},
    {.name = "spin1",
     .basis = {{.count = 1}, 3, .charges = {{2}, {0}, {-2}}},
     .neel = {0, 2},
     .on_bond = {{1, &one_z, .b = &one_z},
                 {1, &one_raise, .b = &one_lower},
                 {1, &one_lower, .b = &one_raise}}},
    {.name = "ising",
     .basis = {{.count = 1, .moduli = {2}}, 2, .charges = {{0}, {1}}},
     .on_site = {-2, .a = &half_z},
     .on_bond = {{-1, &flip, .b = &flip}}},
    {.name = "hubbard",
     .basis = {{.count = 2}, 4, {{0, 0}, {1, 1}, {1, -1}, {2, 0}}, {[UP] = true, [DOWN] = true}},
     .neel = {UP, DOWN},
     .has_holes = true,
     .on_site = {8, .a = &count_pairs},
     .on_bond = {{-1, &add_up, .b = &take_up},
                 {1, &take_up, .b = &add_up},
                 {-1, &add_down, .b = &take_down},
                 {1, &take_down, .b = &add_down}}},
};

const model_kind *model_named(const char *name) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, name) == 0) {
            return &kinds[i];
        }
    }
    return NULL;
}

static void add_terms(model *m, const term *terms, int count, int64_t first, int64_t second) {
    for (int i = 0; i < count && terms[i].a != NULL && second < m->sites; i++) {
        m->terms[m->term_count++] = (term){terms[i].weight, terms[i].a, terms[i].b, first, second};
    }
}

ketla_status model_make(const model_kind *kind, int64_t sites, int64_t width, model *m) {
    *m = (model){&kind->basis,
                 KETLA_F64,
                 sites,
                 calloc((size_t)sites, sizeof *m->start),
                 0,
                 calloc((size_t)sites, (1 + 3 * MOST_BOND_TERMS) * sizeof *m->terms)};
    if (m->start == NULL || m->terms == NULL) {
        return KETLA_ERROR_MEMORY;
    }
    for (int64_t i = 0; i < sites; i++) {
        int64_t x = i / width, y = i % width;
        bool hole = kind->has_holes && (i == width + 1 || sites - 1 - i == width + 1);
        m->start[i] = hole ? EMPTY : kind->neel[(x + y) % 2];
        add_terms(m, &kind->on_site, 1, i, i);
        add_terms(m, kind->on_bond, MOST_BOND_TERMS, i, i + width);
        if (y + 1 < width) {
            add_terms(m, kind->on_bond, MOST_BOND_TERMS, i, i + 1);
        }
        if (y == 0 && width > 2) {
            add_terms(m, kind->on_bond, MOST_BOND_TERMS, i, i + width - 1);
        }
    }
    return KETLA_OK;
}

void model_free(model *m) {
    free(m->start);
    free(m->terms);
}
