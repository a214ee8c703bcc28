#include "tensor/plan/pairing.h"

kt_pair kt_pair_terms(const kt_pattern *first, const kt_pattern *second, int guide) {
    kt_pair pair = {.terms = {first, second}};
    for (int side = 0; side < 2; side++) {
        for (int32_t i = 0; i < pair.terms[side]->modes; i++) {
            int32_t other = kt_mode_of(pair.terms[!side], pair.terms[side]->labels[i]);
            if (other < 0) {
                pair.free[side].of[pair.free[side].count++] = i;
            } else if (side == guide) {
                pair.inner[side].of[pair.inner[side].count++] = i;
                pair.inner[!side].of[pair.inner[!side].count++] = other;
            }
        }
    }
    return pair;
}

kt_pattern kt_pattern_of_result(kt_lane *lane, const kt_pair *pair) {
    kt_pattern result = {0};
    if (pair->free[0].count + pair->free[1].count > KETLA_MAX_MODES) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "an intermediate has more than 64 modes");
        return result;
    }
    for (int side = 0; side < 2; side++) {
        for (int32_t i = 0; i < pair->free[side].count; i++) {
            int32_t mode = pair->free[side].of[i];
            result.outgoing |= (pair->terms[side]->outgoing >> mode & 1U) << result.modes;
            result.labels[result.modes++] = pair->terms[side]->labels[mode];
        }
    }
    result.width = result.modes;
    return result;
}

void kt_apply_signs(const kt_wire *wires, const kt_pattern *pattern, const kt_signs *signs,
                    bool *negated) {
    for (int64_t block = 0; block < pattern->count; block++) {
        uint64_t odd = 0;
        for (int32_t i = 0; i < pattern->modes; i++) {
            odd |= (uint64_t)wires[pattern->labels[i]].odd[kt_key_of(pattern, block)[i]] << i;
        }
        negated[block] ^= kt_is_negative(signs, odd);
    }
}

void kt_sign_term(const kt_wire *wires, const kt_pair *pair, int side, bool *negated) {
    const kt_pattern *term = pair->terms[side];
    const kt_choice *free_modes = &pair->free[side];
    const kt_choice *inner = &pair->inner[side];
    kt_signs signs = {{0}};
    int32_t order[KETLA_MAX_MODES] = {0};
    for (int32_t i = 0; i < free_modes->count; i++) {
        order[side == 0 ? i : inner->count + i] = free_modes->of[i];
    }
    for (int32_t i = 0; i < inner->count; i++) {
        order[side == 0 ? free_modes->count + i : inner->count - 1 - i] = inner->of[i];
        if (side == 0 && (term->outgoing >> inner->of[i] & 1U) == 0) {
            kt_sign_twist(&signs, inner->of[i]);
        }
    }
    kt_sign_permutation(&signs, free_modes->count + inner->count, order);
    kt_apply_signs(wires, term, &signs, negated);
    for (int64_t block = 0; block < term->count && side == 0 && pair->negative; block++) {
        negated[block] = !negated[block];
    }
}
