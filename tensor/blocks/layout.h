/* Which blocks a tensor has, and where they are. */
#ifndef KETLA_TENSOR_BLOCKS_LAYOUT_H
#define KETLA_TENSOR_BLOCKS_LAYOUT_H

#include "tensor/blocks/charges.h"

typedef struct kt_structure {
    const ketla_symmetry *symmetry;
    int64_t modes;
    const ketla_leg *legs;
    kt_charge total;
} kt_structure;

/* A layout is one chunk of memory, together with all that it points to. Only `owners` changes. */
struct ketla_block_tensor_layout {
    ketla_symmetry symmetry;
    kt_structure forms[2]; /* the tensor's and its conjugate's */
    int64_t count;
    int64_t *shape, *sectors, *offsets; /* as ketla_block_tensor_info has them */
    _Atomic int64_t owners;
};

/* These check the caller's symmetry, legs and charges. A charge may be null. */
bool kt_check_symmetry(kt_lane *lane, const ketla_symmetry *symmetry);
bool kt_check_charge(kt_lane *lane, const char *name, const ketla_symmetry *symmetry,
                     const int64_t *parts);
bool kt_check_leg(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *leg);
bool kt_check_legs(kt_lane *lane, const ketla_symmetry *symmetry, int64_t count,
                   const ketla_leg *legs);

/* Returns a layout from malloc() if it is to last, and else in host scratch. It is null if the
 * lane fails. */
ketla_block_tensor_layout *kt_make_layout(kt_lane *lane, const kt_structure *structure,
                                          bool lasting);

/* Returns a lasting layout for a structure that has the same blocks as the old layout. */
ketla_block_tensor_layout *kt_relabel_layout(kt_lane *lane, const ketla_block_tensor_layout *old,
                                             const kt_structure *structure);

/* Returns the leg with sign times each charge, plus a shift that may be null. The charges are in
 * host scratch, and reduced as a layout keeps them. */
ketla_leg kt_shifted_leg(kt_lane *lane, const ketla_symmetry *symmetry, ketla_leg leg, int64_t sign,
                         const int64_t *shift);

/* Returns, in host scratch, the index at which each sector of a leg starts, and then their end. */
const int64_t *kt_sector_starts(kt_lane *lane, const ketla_leg *leg);

/* A lasting layout starts with one owner, and is freed when the last one drops it. Both take null,
 * and any thread may call them. */
const ketla_block_tensor_layout *kt_share_layout(const ketla_block_tensor_layout *layout);
void kt_drop_layout(const ketla_block_tensor_layout *layout);

/* Returns the entries that a tensor of this structure stores, or INT64_MAX if it would be refused
 * as too large. */
int64_t kt_stored_entries(kt_lane *lane, const kt_structure *structure);

/* Returns the number of the block with these sectors, which must exist. */
int64_t kt_find_block(const ketla_block_tensor_layout *layout, const int64_t *sectors);

static inline const int64_t *kt_sectors_of(const ketla_block_tensor_layout *layout, int64_t block) {
    return layout->sectors + block * layout->forms->modes;
}

/* Returns whether the second leg, with its direction times `sign`, differs from the first, and
 * writes how. */
bool kt_legs_differ(const ketla_symmetry *symmetry, const ketla_leg *first, const ketla_leg *second,
                    int32_t sign, char text[KT_TEXT_SIZE]);

bool kt_symmetries_differ(const ketla_symmetry *first, const ketla_symmetry *second);

#endif
