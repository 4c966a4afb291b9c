// The tags of a set-associative, sectored cache that replaces one of its least recently used lines.
// It holds no data and no policy: L1, L2 and the constant and instruction caches bring their own.
#ifndef WARPTIME_MODEL_PARTS_CACHE_H
#define WARPTIME_MODEL_PARTS_CACHE_H

#include "isa/base/arena.h"
#include "isa/base/arithmetic.h"
#include "isa/base/prefetch.h"

enum {
    SECTOR_BYTES = 32,
    LINE_SECTORS = 4,
    LINE_BYTES = 128,
    ALL_SECTORS = 0xf,
    EVEN_SECTORS = 0x5, // the first of each half line
    MAX_CACHE_WAYS = 16,
};

struct cached_line {
    uint32_t ready_at;       // low bits of the cycle when the latest fill lands
    uint8_t valid, dirty;    // a bit a sector
    uint8_t written_bytes;   // tells whether the dirty sectors are whole
    bool shares_row : 1;     // was written along with its neighbours in DRAM
    bool was_spared : 1;     // has outstayed its turn to leave, being dirty
    unsigned dirty_turn : 6; // low bits of its place in the order of dirty lines
};

// Four lines of the host's cache.
struct cache_set {
    _Alignas(128) uint32_t tags[MAX_CACHE_WAYS]; // key + 1, or 0 for an empty way
    uint64_t order; // the ways, four bits each, latest used lowest; XORed with FIRST_ORDER
    struct cached_line lines[MAX_CACHE_WAYS];
};

#define FIRST_ORDER UINT64_C(0xfedcba9876543210)
#define EVERY_WAY UINT64_C(0x1111111111111111)

struct cache {
    struct cache_set *sets;
    uint32_t set_count, ways;
    uint32_t victim_ways; // a new line replaces any of this many least recently used
};

// What an insertion pushed out.
struct eviction {
    uint32_t key; // UINT32_MAX if the way was empty
    struct cached_line line;
};

// Holds at least one set, which has fewer ways if there are too few lines.
bool cache_create(struct cache *cache, struct arena *arena, double lines, unsigned ways,
                  unsigned victim_ways);

static inline struct cache_set *set_of(const struct cache *cache, uint32_t key) {
    return &cache->sets[spread(key, cache->set_count)];
}

// For a look-up that is coming: the tags of a whole GPU do not fit in the host's cache.
static inline void cache_prefetch(const struct cache *cache, uint32_t key) {
    host_prefetch(set_of(cache, key)->tags);
    host_prefetch(&set_of(cache, key)->order);
    host_prefetch(&set_of(cache, key)->lines[MAX_CACHE_WAYS / 2]);
    host_prefetch(&set_of(cache, key)->lines[MAX_CACHE_WAYS - 1]);
}

// Moves the way whose bits in the order start at `shift` to the front, and returns it.
static inline unsigned promote(struct cache_set *set, unsigned shift) {
    const uint64_t order = set->order ^ FIRST_ORDER;
    const unsigned way = order >> shift & 0xf;
    const uint64_t later_ways = order & (bit(shift) - 1);
    set->order = ((order & ~UINT64_C(0xf) << shift) | later_ways << 4 | way) ^ FIRST_ORDER;
    return way;
}

// Before an insertion: passes over dirty lines whose turn it is to leave, each only once.
static inline void cache_spare_dirty(struct cache *cache, uint32_t key) {
    struct cache_set *set = set_of(cache, key);
    const unsigned oldest = 4 * (cache->ways - 1);
    for (;;) {
        struct cached_line *line = &set->lines[(set->order ^ FIRST_ORDER) >> oldest & 0xf];
        if (!line->dirty || line->was_spared)
            return;
        line->was_spared = true;
        promote(set, oldest);
    }
}

// Returns an empty line for a key that is absent.
static inline struct cached_line *cache_insert(struct cache *cache, uint32_t key,
                                               struct eviction *eviction) {
    struct cache_set *set = set_of(cache, key);
    unsigned age = cache->ways - 1;
    if (cache->victim_ways > 1 && set->tags[(set->order ^ FIRST_ORDER) >> 4 * age & 0xf])
        age -= spread(set->order + key, cache->victim_ways);
    const unsigned way = promote(set, 4 * age);
    *eviction = (struct eviction){set->tags[way] - 1, set->lines[way]};
    set->tags[way] = key + 1;
    set->lines[way] = (struct cached_line){0};
    return &set->lines[way];
}

// The key's way, plus 1; 0 if absent. A sum, so that the search is a few vector comparisons.
static inline uint32_t search_set(const struct cache_set *set, uint32_t key) {
    uint32_t found = 0;
#pragma GCC unroll 4
    for (uint32_t way = 0; way < MAX_CACHE_WAYS; way++)
        found += (way + 1) & -(uint32_t)(set->tags[way] == key + 1);
    return found;
}

// Looks without counting as a use. NULL on a miss.
static inline struct cached_line *cache_peek(const struct cache *cache, uint32_t key) {
    struct cache_set *set = set_of(cache, key);
    const uint32_t found = search_set(set, key);
    return found ? &set->lines[found - 1] : NULL;
}

// NULL on a miss.
static inline struct cached_line *cache_find(struct cache *cache, uint32_t key) {
    struct cache_set *set = set_of(cache, key);
    const unsigned latest = set->order & 0xf;
    if (set->tags[latest] == key + 1)
        return &set->lines[latest];
    const uint32_t found = search_set(set, key);
    if (!found)
        return NULL;
    // The way's place in the order is the lowest four bits that equal it.
    const uint64_t differences = set->order ^ FIRST_ORDER ^ (found - 1) * EVERY_WAY;
    promote(set, lowest_bit((differences - EVERY_WAY) & ~differences & 8 * EVERY_WAY) - 3);
    return &set->lines[found - 1];
}

// The later of two times, of which the first has only its low bits.
static inline double no_sooner_than(uint32_t low_bits, double cycles) {
    const uint32_t longest_fill_cycles = 1 << 22; // anything further off is in the past
    const uint32_t ahead = low_bits - (uint32_t)(cycle)cycles;
    return ahead < longest_fill_cycles ? cycles + ahead : cycles;
}

// When the line's data is there, for a reader who could otherwise have it at `cycles`.
static inline double line_ready_at(const struct cached_line *line, double cycles) {
    return no_sooner_than(line->ready_at, cycles);
}

static inline void line_fill(struct cached_line *line, unsigned sectors, double ready_at) {
    line->valid |= (uint8_t)sectors;
    line->ready_at = (uint32_t)(cycle)line_ready_at(line, ready_at);
}

// Those that are written in part, and whose other bytes are still in memory alone.
static inline unsigned unfilled_sectors(const struct cached_line *line) {
    return line->dirty & ~line->valid & ALL_SECTORS;
}

static inline unsigned count_sectors(unsigned sectors) {
    return UINT64_C(0x4332322132212110) >> 4 * sectors & 0xf;
}

#endif
