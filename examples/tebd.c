/* A Neel state melts under the spin-1/2 Heisenberg chain: TEBD (Vidal, 2004) in real time, with
 * second-order Trotter steps, on the backend that KETLA_BACKEND names. The state's tensors stay
 * right-canonical without dividing by a Schmidt value (Hastings, 2009). */
#include <getopt.h>
#include <inttypes.h>
#include <ketla/ketla.h>

#include "arguments.h"

static const char usage[] = "usage: tebd [--sites 32] [--bond 64] [--time 3] [--steps 20]\n"
                            "--steps are those in each unit of time.\n";

typedef struct site {
    ketla_tensor state;   /* left bond, spin, right bond */
    ketla_tensor schmidt; /* the values on its left bond */
} site;

static ketla_context *context;
static int64_t length = 32, max_bond = 64, duration = 3, steps = 20;
static double discarded;

static void check(ketla_status status) {
    if (status != KETLA_OK) {
        fprintf(stderr, "%s\n", ketla_error_message(context));
        exit(1);
    }
}

static void replace(ketla_tensor *a, ketla_tensor next) {
    check(ketla_tensor_free(context, a));
    *a = next;
}

static ketla_tensor einsum(const char *equation, int64_t count, const ketla_tensor *tensors,
                           int64_t modes) {
    ketla_tensor result = ketla_tensor_new(modes);
    check(ketla_einsum(context, equation, count, tensors, &result, NULL, NULL));
    return result;
}

static ketla_tensor from_real(ketla_dtype dtype, int64_t modes, const int64_t *shape,
                              const double *entries) {
    ketla_tensor a;
    check(ketla_tensor_alloc(context, dtype, modes, shape, &a));
    ketla_matrix target = ketla_tensor_values(a);
    ketla_matrix source = ketla_vector(KETLA_F64, entries, target.rows);
    check(ketla_copy(context, &source, &target));
    return a;
}

/* exp(-i t S . S), by the two new and the two old spins. */
static ketla_tensor make_gate(double t) {
    static const double h[] = {0.25, 0, 0, 0, 0, -0.25, 0.5, 0, 0, 0.5, -0.25, 0, 0, 0, 0, 0.25};
    ketla_tensor gate = from_real(KETLA_C128, 4, (int64_t[]){2, 2, 2, 2}, h);
    ketla_matrix matrix = ketla_tensor_as_matrix(gate, 2);
    check(ketla_expm(context, ketla_complex(0, -t), &matrix, &matrix, NULL));
    return gate;
}

/* A copy, with the Schmidt values on its first mode. */
static ketla_tensor weighted(ketla_tensor schmidt, ketla_tensor a) {
    ketla_tensor copy = einsum("...", 1, &a, a.modes);
    ketla_matrix values = ketla_tensor_values(schmidt);
    ketla_matrix matrix = ketla_tensor_as_matrix(copy, 1);
    check(ketla_scale_diagonal(context, &values, NULL, &matrix));
    return copy;
}

static void apply_gate(ketla_tensor gate, site *pair) {
    ketla_tensor both =
        einsum("STst,asm,mtb->aSTb", 3, (ketla_tensor[]){gate, pair[0].state, pair[1].state}, 4);
    ketla_tensor theta = weighted(pair[0].schmidt, both);
    ketla_truncation cut = {sizeof cut, .max_rank = max_bond, .rtol = 1e-12,
                            .renormalize = KETLA_RENORMALIZE_UNIT};
    ketla_report report = KETLA_REPORT_INIT;
    replace(&pair[1].state, ketla_tensor_new(3));
    replace(&pair[1].schmidt, ketla_tensor_new(1));
    check(ketla_tensor_svd(context, &theta, KETLA_LABELS("astb"), &cut, NULL, NULL,
                           &pair[1].schmidt, &pair[1].state, KETLA_LABELS("mtb"), NULL, &report));
    discarded += report.discarded_weight;

    ketla_tensor bra = ketla_tensor_conjugate(pair[1].state);
    replace(&pair[0].state, ketla_tensor_new(3));
    check(ketla_contract(context, ketla_real(1 / report.kept_norm), &both, KETLA_LABELS("astb"),
                         &bra, KETLA_LABELS("mtb"), ketla_real(0), &pair[0].state,
                         KETLA_LABELS("asm")));
    check(ketla_tensor_free(context, &both));
    check(ketla_tensor_free(context, &theta));
}

static double spin_at(const site *own) {
    double density[2][2]; /* complex */
    ketla_tensor centre = weighted(own->schmidt, own->state);
    ketla_tensor result = ketla_tensor_view(KETLA_C128, density, 1, (int64_t[]){2}, NULL);
    check(ketla_einsum(context, "asb,asb->s", 2,
                       (ketla_tensor[]){centre, ketla_tensor_conjugate(centre)}, &result, NULL,
                       NULL));
    check(ketla_tensor_free(context, &centre));
    return (density[0][0] - density[1][0]) / 2;
}

/* Within a unit of time, the half steps on the even bonds join into whole ones. */
static void evolve(site *sites) {
    ketla_tensor half = make_gate(0.5 / (double)steps);
    ketla_tensor whole = make_gate(1.0 / (double)steps);
    printf("%4s %16s %10s %6s\n", "time", "staggered Sz", "discarded", "bond");
    for (int64_t time = 1; time <= duration; time++) {
        for (int64_t layer = 0; layer <= 2 * steps; layer++) {
            for (int64_t i = layer % 2; i + 1 < length; i += 2) {
                apply_gate(layer == 0 || layer == 2 * steps ? half : whole, &sites[i]);
            }
        }
        double staggered = 0;
        for (int64_t i = 0; i < length; i++) {
            staggered += (i % 2 == 0 ? 1 : -1) * spin_at(&sites[i]) / (double)length;
        }
        printf("%4" PRId64 " %16.12f %10.2e %6" PRId64 "\n", time, staggered, discarded,
               ketla_tensor_values(sites[length / 2].schmidt).rows);
    }
    check(ketla_tensor_free(context, &half));
    check(ketla_tensor_free(context, &whole));
}

int main(int argc, char **argv) {
    static const struct option names[] = {{"sites", 1, NULL, 0},  {"bond", 1, NULL, 0},
                                          {"time", 1, NULL, 0},   {"steps", 1, NULL, 0},
                                          {"help", 0, NULL, 'h'}, {NULL, 0, NULL, 0}};
    int64_t *numbers[] = {&length, &max_bond, &duration, &steps};
    int code = 0;
    for (int i = 0; (code = getopt_long(argc, argv, "", names, &i)) == 0;) {
        *numbers[i] = whole_number(names[i].name, optarg, i == 0 ? 2 : 1);
    }
    if (code != -1 || optind < argc) {
        fputs(usage, code == 'h' ? stdout : stderr);
        return code == 'h' ? 0 : 2;
    }
    site *sites = calloc((size_t)length, sizeof *sites);
    if (sites == NULL) {
        perror("tebd");
        return 1;
    }
    check(ketla_context_create(NULL, NULL, &context));
    for (int64_t i = 0; i < length; i++) {
        sites[i].state =
            from_real(KETLA_C128, 3, (int64_t[]){1, 2, 1}, (double[]){i % 2 == 0, i % 2 == 1});
        sites[i].schmidt = from_real(KETLA_F64, 1, (int64_t[]){1}, (double[]){1});
    }
    evolve(sites);
    for (int64_t i = 0; i < length; i++) {
        check(ketla_tensor_free(context, &sites[i].state));
        check(ketla_tensor_free(context, &sites[i].schmidt));
    }
    free(sites);
    ketla_context_destroy(context);
    return 0;
}
