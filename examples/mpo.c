#include "mpo.h"

#include <stdlib.h>
#include <string.h>

#include "try.h"

/* On a bond, a term is still WAITING, or is DONE, or has put an operator on an earlier site. Terms
 * that begin alike share a channel. */
enum { WAITING = -1, DONE = -2 };
typedef struct channel {
    int64_t first;
    const site_operator *a;
    int64_t charge[MOST_CHARGES];
    bool odd;
} channel;

typedef struct bond {
    int64_t count;
    channel channels[MOST_CHANNELS]; /* those of equal charge are adjacent */
    int64_t charges[MOST_CHANNELS * MOST_CHARGES], extents[MOST_CHANNELS]; /* of its leg */
} bond;

static channel channel_of(const site_basis *basis, const term *t) {
    channel c = {t->first, .a = t->a};
    for (int64_t to = 0; to < basis->states; to++) {
        for (int64_t from = 0; from < basis->states; from++) {
            for (int i = 0; i < MOST_CHARGES && t->a->entries[to][from] != 0; i++) {
                int64_t change = basis->charges[to][i] - basis->charges[from][i];
                int64_t modulus = basis->symmetry.moduli[i];
                c.charge[i] = modulus == 0 ? change : (change % modulus + modulus) % modulus;
                c.odd = basis->odd[to] != basis->odd[from];
            }
        }
    }
    return c;
}

/* Returns the channel's number, or the count if the bond lacks it. */
static int64_t find(const bond *b, int64_t first, const site_operator *a) {
    int64_t i = 0;
    while (i < b->count && (b->channels[i].first != first || b->channels[i].a != a)) {
        i++;
    }
    return i;
}

static bool same_charge(const channel *c, const channel *d) {
    return memcmp(c->charge, d->charge, sizeof c->charge) == 0;
}

static ketla_status add_channel(bond *b, channel c) {
    if (find(b, c.first, c.a) < b->count) {
        return KETLA_OK;
    }
    if (b->count == MOST_CHANNELS) {
        return KETLA_ERROR_OVERFLOW;
    }
    int64_t place = 0;
    while (place < b->count && !same_charge(&b->channels[place], &c)) {
        place++;
    }
    memmove(b->channels + place + 1, b->channels + place, (size_t)(b->count++ - place) * sizeof c);
    b->channels[place] = c;
    return KETLA_OK;
}

/* Makes the bond to the right of a site. The terms include all that have begun and not ended. */
static ketla_status list_channels(const model *m, const term *terms, const term *end, int64_t site,
                                  bond *b) {
    *b = (bond){site + 1 < m->sites ? 2 : 1, .channels = {{.first = DONE}, {.first = WAITING}}};
    for (const term *t = terms; t < end; t++) {
        TRY(t->second > site ? add_channel(b, channel_of(m->basis, t)) : KETLA_OK);
    }
    return KETLA_OK;
}

/* Channels of equal charge make one sector, so that blocks are few and large. */
static ketla_leg leg_of(bond *b, int64_t charges, int32_t direction) {
    int64_t sectors = 0;
    for (const channel *c = b->channels; c < b->channels + b->count; c++) {
        if (sectors == 0 || (charges > 0 && !same_charge(c, c - 1))) {
            memcpy(b->charges + sectors * charges, c->charge, (size_t)charges * sizeof *c->charge);
            b->extents[sectors++] = 0;
        }
        b->extents[sectors - 1]++;
    }
    return (ketla_leg){sectors, b->charges, b->extents, direction, 0};
}

/* A site's tensor while it is dense. */
typedef struct machine {
    const site_basis *basis;
    bond left, right;
    double complex entries[MOST_CHANNELS][MOST_CHANNELS][MOST_STATES][MOST_STATES];
} machine;

/* Adds weight a to the step between two channels, if both exist. A null operator is the identity.
 * The Jordan-Wigner string of a fermion's channel gives a sign to each odd state on its way. */
static void connect(machine *w, int64_t left, int64_t right, double complex weight,
                    const site_operator *a) {
    for (int64_t to = 0; to < w->basis->states && left < w->left.count; to++) {
        for (int64_t from = 0; from < w->basis->states && right < w->right.count; from++) {
            double sign = w->right.channels[right].odd && w->basis->odd[from] ? -1 : 1;
            w->entries[left][right][to][from] +=
                weight * sign * (a != NULL ? a->entries[to][from] : to == from);
        }
    }
}

static void connect_all(machine *w, const term *terms, const term *end, int64_t site) {
    for (int64_t left = 0; left < w->left.count; left++) {
        const channel *c = &w->left.channels[left];
        memset(w->entries[left], 0, (size_t)w->right.count * sizeof **w->entries);
        connect(w, left, find(&w->right, c->first, c->a), 1, NULL);
    }
    int64_t waiting = find(&w->left, WAITING, NULL), done = find(&w->right, DONE, NULL);
    for (int64_t right = 0; right < w->right.count; right++) {
        if (w->right.channels[right].first == site) {
            connect(w, waiting, right, 1, w->right.channels[right].a);
        }
    }
    for (const term *t = terms; t < end; t++) {
        if (t->second == site) {
            connect(w, t->b == NULL ? waiting : find(&w->left, t->first, t->a), done, t->weight,
                    t->b == NULL ? t->a : t->b);
        }
    }
}

static ketla_status store(ketla_context *context, machine *w, ketla_dtype dtype, bool dense,
                          mpo_site *site) {
    const site_basis *basis = w->basis;
    ketla_symmetry symmetry = dense ? (ketla_symmetry){0} : basis->symmetry;
    int64_t charges[MOST_STATES * MOST_CHARGES], extents[MOST_STATES];
    for (int64_t s = 0; s < basis->states; s++) {
        memcpy(charges + s * symmetry.count, basis->charges[s], sizeof *basis->charges);
        extents[s] = dense ? basis->states : 1;
    }
    int64_t sectors = dense ? 1 : basis->states;
    const ketla_leg legs[] = {leg_of(&w->left, symmetry.count, KETLA_LEG_IN),
                              {sectors, charges, extents, KETLA_LEG_IN, 0},
                              {sectors, charges, extents, KETLA_LEG_OUT, 0},
                              leg_of(&w->right, symmetry.count, KETLA_LEG_OUT)};
    TRY(ketla_block_tensor_alloc(context, dtype, &symmetry, 4, legs, NULL, &site->owner));
    int64_t count = site->owner.values.rows;
    int64_t size = dtype == KETLA_C128 ? sizeof(double complex) : sizeof(double);
    site->w = ketla_block_tensor_over(
        site->owner, ketla_vector(dtype, calloc((size_t)count, (size_t)size), count));

    /* With strides counted in the type, a real tensor sees only the real parts. */
    const int64_t shape[] = {w->left.count, basis->states, basis->states, w->right.count};
    const int64_t strides[] = {sizeof *w->entries / size, sizeof ***w->entries / size,
                               sizeof ****w->entries / size, sizeof **w->entries / size};
    ketla_tensor entries = ketla_tensor_view(dtype, w->entries, 4, shape, strides);
    return site->w.values.data == NULL
               ? KETLA_ERROR_MEMORY
               : ketla_block_tensor_from_dense(context, &entries, 0, &site->w);
}

static ketla_status build(ketla_context *context, const model *m, bool dense, machine *w,
                          mpo_site *sites) {
    w->basis = m->basis;
    w->right = (bond){1, .channels = {{.first = WAITING}}};
    const term *open = m->terms, *end = m->terms;
    for (int64_t site = 0; site < m->sites; site++) {
        while (open < end && open->second < site) {
            open++;
        }
        while (end < m->terms + m->term_count && end->first == site) {
            end++;
        }
        w->left = w->right;
        TRY(list_channels(m, open, end, site, &w->right));
        connect_all(w, open, end, site);
        TRY(store(context, w, m->dtype, dense, &sites[site]));
    }
    return KETLA_OK;
}

ketla_status mpo_build(ketla_context *context, const model *m, bool dense, mpo_site *sites) {
    machine *w = malloc(sizeof *w);
    ketla_status status = w != NULL ? build(context, m, dense, w, sites) : KETLA_ERROR_MEMORY;
    free(w);
    return status;
}

void mpo_site_free(ketla_context *context, mpo_site *site) {
    free(site->w.values.data);
    ketla_block_tensor_free(context, &site->owner);
}
