/* Hamiltonians as lists of terms, and a few well-known ones on chains and cylinders. */
#ifndef KETLA_EXAMPLES_MODELS_H
#define KETLA_EXAMPLES_MODELS_H

#include <complex.h>
#include <ketla/ketla.h>
#include <stdbool.h>

enum { MOST_STATES = 4, MOST_CHARGES = 2, MOST_WIDTH = 30 };

/* The states of one site. */
typedef struct site_basis {
    ketla_symmetry symmetry;
    int64_t states;
    int64_t charges[MOST_STATES][MOST_CHARGES];
    bool odd[MOST_STATES]; /* whether the state holds an odd number of fermions */
} site_basis;

/* An operator on one site. All its entries must change the charges by the same amount. */
typedef struct site_operator {
    double entries[MOST_STATES][MOST_STATES]; /* by the new and the old state */
} site_operator;

/* weight a_first b_second, where first < second, or else weight a_first, where b is null and the
 * sites are the same. Operators that add or take a fermion anticommute between sites. */
typedef struct term {
    double complex weight;
    const site_operator *a, *b;
    int64_t first, second;
} term;

typedef struct model {
    const site_basis *basis;
    ketla_dtype dtype; /* KETLA_F64, or KETLA_C128 for complex weights */
    int64_t sites;
    int64_t *start; /* each site's state in a product state with the wanted charges */
    int64_t term_count;
    term *terms; /* in the order of their first sites */
} model;

typedef struct model_kind model_kind;

/* Returns null for any name but these, whose sums run over sites i and their neighbours j:
 *   heisenberg, spin1  S_i . S_j, with 2 Sz as the charge
 *   ising              -X_i X_j - Z_i in Pauli matrices, with the parity
 *   hubbard            -(c+_is c_js + c+_js c_is) + 8 n_i,up n_i,down, with N and 2 Sz */
const model_kind *model_named(const char *name);

/* Lays the model on a cylinder with open ends, whose ring x holds the sites width x + y. A width of
 * 1 gives a chain. The start is a Neel state, in which `hubbard` has a hole at site width + 1 and
 * another as far from the other end. Free the model whether or not the call fails. */
ketla_status model_make(const model_kind *kind, int64_t sites, int64_t width, model *m);
void model_free(model *m);

#endif
