/* Products that gather their large factor themselves. Such a factor would otherwise go out to
 * memory in one stage and come back in the next. A feed gathers it a tile at a time into the
 * thread's room, multiplies the tile while it is in cache, and skips what is known to be zero. */
#ifndef KETLA_BACKENDS_CPU_PROGRAM_FEEDS_H
#define KETLA_BACKENDS_CPU_PROGRAM_FEEDS_H

#include "backends/cpu/program/records.h"

/* A factor's lines are its rows or columns along the outer mode of the product. */
enum { CPU_OUTER, CPU_INNER };

/* Each tile looks through some of its product's patches, so a feed has no more. */
enum { CPU_MOST_PATCHES = 4096 };

/* A patch is a gather that writes a rectangle of a factor. */
typedef struct cpu_patch {
    kt_gather gather;
    int32_t first[2], end[2]; /* by CPU_OUTER and CPU_INNER */
    int32_t leading;          /* which of those is the gather's first mode */
} cpu_patch;

/* The patches cover the factor. A product without a feed has none. */
struct cpu_feed {
    cpu_patch *patches;
    int32_t count;
    bool feeds_rows; /* whether the lines are the rows of cpu_product_operands, or its columns */
    double cost;     /* of the gathers */
};

/* Returns the bytes that the feeds of all products take, with their patches. */
int64_t cpu_feed_bytes(const kt_lists *lists);

/* Fills those bytes with a feed for each product, and takes the patches out of their stages.
 * Returns null if the lists allow no feeds. */
const cpu_feed *cpu_find_feeds(kt_lane *lane, kt_lists *lists, void *memory);

/* Returns a product's feed, or null. */
static inline const cpu_feed *cpu_feed_of(const cpu_feed *feeds, int64_t product) {
    return feeds != NULL && feeds[product].count > 0 ? &feeds[product] : NULL;
}

/* Returns whether a feed pays for a factor that meets so many lines of the other one. */
bool cpu_suits_feed(ketla_dtype dtype, bool feeds_rows, int64_t other_lines, int64_t inner);

/* Runs the share of a product that begins at this line of its fed factor. */
void cpu_multiply_fed(const cpu_job *job, const cpu_feed *feed, int64_t first_line,
                      const cpu_product_operands *all);

#endif
