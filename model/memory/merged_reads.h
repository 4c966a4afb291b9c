// Neighbouring SMs that ask L2 for the same sectors while the first request is under way share it.
// This remembers the requests; l2.c times them.
#ifndef WARPTIME_MODEL_MEMORY_MERGED_READS_H
#define WARPTIME_MODEL_MEMORY_MERGED_READS_H

#include "model/memory/slices.h"

struct recent_read {
    uint32_t done_at; // low bits of the cycle
    uint16_t key;     // its low bits
    uint8_t sm;       // likewise
    bool is_far_miss; // an SM in the home partition does better by itself
};

struct merged_reads {
    const struct gpu_config *gpu;
    struct recent_read *recent;
    uint32_t count;
    bool is_sample;
};

// `share` is the part of the GPU that is simulated.
static inline bool merged_reads_create(struct merged_reads *reads, struct arena *arena,
                                       const struct gpu_config *gpu, double share) {
    enum { READS_AN_SM = 512 }; // about as many as it can have under way
    *reads =
        (struct merged_reads){.gpu = gpu,
                              .count = (uint32_t)larger(gpu->chip.sms * share, 1) * READS_AN_SM,
                              .is_sample = share != 1};
    reads->recent = arena_alloc(arena, reads->count, sizeof *reads->recent);
    return reads->recent != NULL;
}

static inline unsigned merging_group(const struct merged_reads *reads, const struct route *route,
                                     unsigned sm) {
    const struct gpu_config *gpu = reads->gpu;
    // Blocks are dealt to the chip's groups of SMs in turn, two at a time. A sample has too few SMs
    // of any one group, so neighbours stand in for them.
    if (route->is_bulk)
        return reads->is_sample ? sm / gpu->tma.merging_sms : sm / 2 % gpu->chip.clusters;
    // Blocks that lie too close together for L1 would be neighbours here too often as well.
    return sm / (route->placement->l1_group_blocks ? (gpu->l2.merging_sms + 2) / 3
                                                   : gpu->l2.merging_sms);
}

// Where a read is remembered, and under which key.
struct read_place {
    struct recent_read *recent;
    uint16_t key;
};

// Counters show that the lone sectors of gathers meet far less often, so those get fewer places.
static inline struct read_place read_place_of(const struct merged_reads *reads,
                                              const struct route *route, unsigned sm,
                                              unsigned sectors) {
    enum { LONE_SECTOR_SHIFT = 4 };
    const uint64_t group = merging_group(reads, route, sm);
    const uint64_t key = route->hash + group * (ALL_SECTORS + 1) + sectors;
    const unsigned shift = count_sectors(sectors) == 1 ? LONE_SECTOR_SHIFT : 0;
    return (struct read_place){&reads->recent[spread(key, reads->count >> shift)], (uint16_t)key};
}

// When the request that this read can share is done; `now` if there is none.
static inline double shared_read_done_at(struct read_place place, const struct route *route,
                                         unsigned sm, double now) {
    const struct recent_read *recent = place.recent;
    const bool can_share = recent->key == place.key && recent->sm != (uint8_t)sm &&
                           !(recent->is_far_miss && route->near == route->home);
    return can_share ? no_sooner_than(recent->done_at, now) : now;
}

static inline void remember_read(struct read_place place, unsigned sm, double done_at,
                                 bool is_far_miss) {
    *place.recent =
        (struct recent_read){(uint32_t)(cycle)done_at, place.key, (uint8_t)sm, is_far_miss};
}

#endif
