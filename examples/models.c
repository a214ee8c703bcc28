#include "models.h"

#include <math.h>

model heisenberg_model(int64_t states) {
    enum { Z = 2, RAISED, LOWERED };
    model m = {.states = states,
               .channels = 5,
               .sectors = 3,
               .sector_charges = {0, 2, -2},
               .sector_extents = {3, 1, 1},
               .start = {0, states - 1}};
    double spin = (double)(states - 1) / 2;
    for (int64_t s = 0; s < states; s++) {
        double z = spin - (double)s;
        m.state_charges[s] = states - 1 - 2 * s;
        m.w[START][s][s][START] = m.w[DONE][s][s][DONE] = 1;
        m.w[START][s][s][Z] = m.w[Z][s][s][DONE] = z;
        if (s > 0) {
            double ladder = sqrt((spin * (spin + 1) - z * (z + 1)) / 2);
            m.w[START][s - 1][s][RAISED] = m.w[RAISED][s][s - 1][DONE] = ladder;
            m.w[START][s][s - 1][LOWERED] = m.w[LOWERED][s - 1][s][DONE] = ladder;
        }
    }
    return m;
}

model ising_model(void) {
    enum { FLIPPED = 2 };
    model m = {.modulus = 2,
               .states = 2,
               .state_charges = {0, 1},
               .channels = 3,
               .sectors = 2,
               .sector_charges = {0, 1},
               .sector_extents = {2, 1}};
    for (int s = 0; s < 2; s++) {
        m.w[START][s][s][START] = m.w[DONE][s][s][DONE] = 1;
        m.w[START][s][s][DONE] = 2 * s - 1;
        m.w[START][1 - s][s][FLIPPED] = -1;
        m.w[FLIPPED][1 - s][s][DONE] = 1;
    }
    return m;
}
