/* Exact diagonalisation of the spin-1/2 Heisenberg ring, H = sum of S_i . S_i+1: sparse Kronecker
 * products build H, and Lanczos finds its ground state. KETLA_BACKEND chooses where both run.
 *
 *     exact SITES */
#include <inttypes.h>
#include <ketla/ketla.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_SITES = 3, MOST_SITES = 30 };

static ketla_context *context;

static void check(ketla_status status) {
    if (status != KETLA_OK) {
        fprintf(stderr, "%s\n", ketla_error_message(context));
        exit(1);
    }
}

/* a becomes `next`, which a call has just allocated. */
static void replace(ketla_sparse *a, ketla_sparse next) {
    check(ketla_sparse_free(context, a));
    *a = next;
}

static ketla_sparse from_rows(int64_t order, const double *entries) {
    ketla_matrix dense = ketla_row_major(KETLA_F64, entries, order, order);
    ketla_sparse a = ketla_sparse_new(KETLA_CSR);
    check(ketla_sparse_from_dense(context, &dense, 0, &a));
    return a;
}

/* Widens a by `count` sites, on each of which this 2 x 2 matrix acts. */
static void append(ketla_sparse *a, const double *entries, int count) {
    ketla_sparse site = from_rows(2, entries);
    for (int i = 0; i < count; i++) {
        ketla_sparse product = ketla_sparse_new(KETLA_CSR);
        check(ketla_sparse_kron(context, a, &site, &product));
        replace(a, product);
    }
    check(ketla_sparse_free(context, &site));
}

static const double identity[] = {1, 0, 0, 1};

/* h = h + S_first . S_last, where h acts on the sites up to `last`. */
static void add_bond(ketla_sparse *h, int first, int last) {
    static const double z[] = {0.5, 0, 0, -0.5}, up[] = {0, 1, 0, 0}, down[] = {0, 0, 1, 0};
    static const struct {
        double factor;
        const double *left, *right;
    } terms[] = {{1, z, z}, {0.5, up, down}, {0.5, down, up}};
    for (int i = 0; i < 3; i++) {
        ketla_sparse term = from_rows(1, &terms[i].factor);
        append(&term, identity, first);
        append(&term, terms[i].left, 1);
        append(&term, identity, last - first - 1);
        append(&term, terms[i].right, 1);
        ketla_sparse sum = ketla_sparse_new(KETLA_CSR);
        check(ketla_sparse_add(context, ketla_real(1), h, ketla_real(1), &term, &sum));
        check(ketla_sparse_free(context, &term));
        replace(h, sum);
    }
}

/* The chain grows site by site, and the last bond closes it. */
static ketla_sparse heisenberg_ring(int sites) {
    ketla_sparse h = from_rows(2, (const double[]){0, 0, 0, 0});
    for (int site = 1; site < sites; site++) {
        append(&h, identity, 1);
        add_bond(&h, site - 1, site);
    }
    add_bond(&h, 0, sites - 1);
    return h;
}

int main(int argc, char **argv) {
    char *end = NULL;
    long sites = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (sites < FEWEST_SITES || sites > MOST_SITES || *end != '\0') {
        fprintf(stderr, "usage: exact SITES, from %d to %d\n", FEWEST_SITES, MOST_SITES);
        return 2;
    }
    check(ketla_context_create(NULL, NULL, &context));
    ketla_sparse h = heisenberg_ring((int)sites);
    printf("order %" PRId64 ", entries %" PRId64 "\n", h.rows, h.count);

    double energy = 0;
    ketla_matrix w = ketla_vector(KETLA_F64, &energy, 1);
    ketla_operator hamiltonian = ketla_sparse_operator(&h);
    ketla_krylov_options options = KETLA_KRYLOV_OPTIONS_INIT;
    options.tolerance = 1e-9; /* the energy's error goes as its square */
    ketla_report report = KETLA_REPORT_INIT;
    check(ketla_lanczos(context, &hamiltonian, &w, NULL, &options, &report));
    printf("steps %" PRId64 ", residual %.1e\n", report.steps, report.residual);
    printf("energy %.12f\n", energy);

    check(ketla_sparse_free(context, &h));
    ketla_context_destroy(context);
    return 0;
}
