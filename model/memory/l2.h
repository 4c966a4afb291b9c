// Everything that the SMs share: L2, and behind it DRAM and the host bus.
//
// Each line has a home slice in one partition. An SM talks to its own partition, which keeps a copy
// of the other's lines, so a line used from far away takes room and slice time in both.
#ifndef WARPTIME_MODEL_MEMORY_L2_H
#define WARPTIME_MODEL_MEMORY_L2_H

#include "model/memory/dram.h"
#include "model/memory/merged_reads.h"
#include "model/parts/turns.h"

static inline enum line_use line_use_of(enum work work) {
    return work == WORK_STORE || work == WORK_SURFACE_STORE ? USE_WRITE
           : work == WORK_ATOMIC || work == WORK_REDUCTION  ? USE_ATOMIC
                                                            : USE_READ;
}

// What L2 holds before any access.
enum l2_start {
    L2_EMPTY,
    L2_HOLDS_UPLOADS,    // the placements' contents, or else their latest uploaded lines
    L2_HOLDS_EVERYTHING, // for good, so no access needs to look
};

struct l2_setup {
    const struct placements *placements;
    enum l2_start start;
    double share;          // of the GPU's bandwidths
    double capacity_share; // of L2's lines
    bool ignores_contention;
};

struct line_ring {
    uint32_t *keys; // a line, plus 1
    uint32_t size, oldest;
};

struct l2 {
    const struct turns *turns; // while several threads run the SMs
    const struct gpu_config *gpu;
    const struct placements *placements;
    double share;
    struct memory_counters counters;

    struct cache tags;
    enum l2_start start;
    bool are_sms_in_step; // as in a first wave: they wait for a shared line together
    double inserted_lines;
    // Of the whole GPU: dirty lines that earlier work left and are still here, and this run's own.
    double inherited_dirty_lines, own_dirty_lines;

    struct slices slices;
    struct merged_reads reads;
    struct line_ring dirtied, partly_written; // each new line pushes the oldest out to DRAM
    struct server from_host, to_host;
    struct dram dram;
};

bool l2_create(struct l2 *l2, struct arena *arena, const struct gpu_config *gpu,
               struct l2_setup setup);
void l2_begin_epoch(struct l2 *l2, struct epoch epoch);

// For a request that leaves an SM at `at`: when its data can be used, or its write is answered.
double l2_access(struct l2 *l2, unsigned sm, enum line_use use, struct line_access access,
                 double at);

// The same for a write that has grown since it was booked as `before`.
double l2_extend_write(struct l2 *l2, unsigned sm, struct line_access before,
                       struct line_access access, double at);

// Leaves the tags as that access would, taking no time and counting only DRAM's sectors.
void l2_warm(struct l2 *l2, unsigned sm, enum line_use use, struct line_access access);

// Only speeds the host up: says that an access to the line is coming.
void l2_prefetch(const struct l2 *l2, unsigned sm, struct line_access access, bool is_timed);

static inline double l2_capacity_lines(const struct gpu_config *gpu) {
    return gpu->l2.size_kib * 1024.0 / LINE_BYTES;
}

// Up to this part of L2, no set overflows.
#define COMFORTABLE_FILL 0.8

// Whether L2 has room to spare for these lines, with a copy in each partition.
static inline bool l2_fits(const struct gpu_config *gpu, double lines) {
    return lines * gpu->l2.partitions <= COMFORTABLE_FILL * l2_capacity_lines(gpu);
}

// How many different lines it holds.
uint64_t l2_held_lines(const struct l2 *l2);

#endif
