#include "model/memory/l2.h"

#include "model/memory/l2_contents.h"

enum { DIRTY_TURN_MASK = 0x3f };

#define FAR_COPY (UINT32_C(1) << 31) // in the key of a line that is not at home

static const struct line_access NOT_YET_BOOKED = {0};

static bool ring_create(struct line_ring *ring, struct arena *arena, double size) {
    ring->size = (uint32_t)larger(size, 1);
    ring->keys = arena_alloc(arena, ring->size, sizeof *ring->keys);
    return ring->keys != NULL;
}

bool l2_create(struct l2 *l2, struct arena *arena, const struct gpu_config *gpu,
               struct l2_setup setup) {
    const double lines = l2_capacity_lines(gpu) * setup.capacity_share;
    *l2 = (struct l2){
        .gpu = gpu,
        .placements = setup.placements,
        .share = setup.share,
        .start = setup.start,
        .are_sms_in_step = true,
    };
    if (setup.start == L2_HOLDS_UPLOADS && setup.placements->contents)
        l2->inherited_dirty_lines = setup.placements->contents->dirty_lines;
    slices_create(&l2->slices, gpu, setup.share);
    l2->slices.ignores_contention = setup.ignores_contention;
    return merged_reads_create(&l2->reads, arena, gpu, setup.share) &&
           ring_create(&l2->dirtied, arena, lines * gpu->l2.dirty_share) &&
           ring_create(&l2->partly_written, arena, lines * gpu->l2.partial_share) &&
           cache_create(&l2->tags, arena, lines, gpu->l2.ways, 1) &&
           dram_create(&l2->dram, arena, gpu, setup.share);
}

void l2_begin_epoch(struct l2 *l2, struct epoch epoch) {
    l2->slices.epoch = epoch;
    dram_begin_epoch(&l2->dram, epoch);
}

static inline struct route route_of(const struct l2 *l2, unsigned sm, uint64_t line) {
    const struct placement *placement = &l2->placements->items[placement_of(line)];
    const unsigned partition_mask = l2->gpu->l2.partitions - 1;
    struct route route = {
        .placement = placement,
        .line_in_allocation = line_in_allocation(line),
        .hash = scramble(line),
        .near = sm / 2 & partition_mask,
    };
    struct aliased_line aliased = {route.line_in_allocation, 1};
    if (placement->alias)
        aliased = alias_line(placement->alias, route.line_in_allocation);
    route.line = placement->first_line + (uint32_t)aliased.line;
    route.sharers = aliased.sharers;
    route.own_share = placement->alias && placement->alias->kind == ALIAS_SHARES_FETCHES
                          ? 1 / aliased.sharers
                          : 1;
    // Of each two neighbouring runs, one is at home in each partition.
    route.home =
        (unsigned)__builtin_parity(route.line >> l2->slices.partition_run_shift) & partition_mask;
    return route;
}

static inline struct line_access as_aliased(const struct route *route, struct line_access access) {
    const struct line_alias *alias = route->placement->alias;
    if (alias && alias->popular_sectors) {
        access.sectors = alias_sectors(alias, route->line_in_allocation, access.sectors);
        access.whole_sectors =
            alias_sectors(alias, route->line_in_allocation, access.whole_sectors);
    }
    return access;
}

static double write_back(struct l2 *l2, const struct route *route, const struct cached_line *line) {
    if (!route->is_timed) {
        l2->dram.counters.write_sectors += count_sectors(line->dirty);
        return 0;
    }
    return larger(dram_write_back(&l2->dram, line, route->at),
                  slices_write_back(&l2->slices, route, line->dirty));
}

static double all_inserted_lines(const struct l2 *l2) {
    return l2->inserted_lines / l2->share;
}

static uint16_t stamp_of(const struct route *route) {
    const struct placement *placement = route->placement;
    return placement->stamps && route->line_in_allocation < placement->lines
               ? placement->stamps[route->line_in_allocation]
               : 0;
}

// Lines from before the launch are the oldest in L2, so one is there until newer lines have filled
// the cache.
static bool is_inherited(const struct l2 *l2, const struct route *route, unsigned partition) {
    if (l2->start != L2_HOLDS_UPLOADS)
        return false;
    if (route->placement->is_in_l2)
        return true;
    const uint16_t stamp = stamp_of(route);
    if (partition != route->home && !(stamp & STAMP_COPIED))
        return false;
    if (stamp)
        return contents_keep(l2->placements->contents, stamp, all_inserted_lines(l2));
    const int64_t newer_lines =
        route->placement->uploaded_lines_after - (int64_t)route->line_in_allocation;
    return newer_lines > 0 &&
           (double)newer_lines + all_inserted_lines(l2) <= l2_capacity_lines(l2->gpu);
}

static double write_back_inherited(struct l2 *l2, const struct route *route) {
    static const struct cached_line whole = {
        .valid = ALL_SECTORS, .dirty = ALL_SECTORS, .shares_row = true};
    l2->inherited_dirty_lines -= 1 / l2->share;
    return write_back(l2, route, &whole);
}

// New lines, and new dirty ones, push out the dirty lines of earlier work. Returns the wait.
static double make_dirty_room(struct l2 *l2, const struct route *route) {
    return l2->inherited_dirty_lines > 0 &&
                   l2->inherited_dirty_lines > contents_dirty_room(l2->placements->contents,
                                                                   all_inserted_lines(l2),
                                                                   l2->own_dirty_lines)
               ? write_back_inherited(l2, route)
               : 0;
}

// Writing a line again saves its earlier write-back only if it is still there.
static double count_dirtied_line(struct l2 *l2, const struct route *route) {
    l2->own_dirty_lines += 1 / l2->share;
    if (l2->inherited_dirty_lines > 0 &&
        contents_is_dirty(l2->placements->contents, stamp_of(route))) {
        if (stamp_of(route) & STAMP_DOOMED)
            return write_back_inherited(l2, route);
        l2->inherited_dirty_lines -= 1 / l2->share;
    }
    return make_dirty_room(l2, route);
}

// Homes fill the sets evenly, and copies fall on them at random. No two copies share a key.
static uint32_t key_in(const struct route *route, unsigned partition) {
    const uint32_t mixed = route->line * UINT32_C(0x85ebca6b) & (FAR_COPY - 1);
    return partition == route->home ? route->line : FAR_COPY | (mixed ^ mixed >> 15);
}

void l2_prefetch(const struct l2 *l2, unsigned sm, struct line_access access, bool is_timed) {
    const struct route route = route_of(l2, sm, access.line);
    if (is_timed && l2->gpu->l2.merging_sms > 1)
        host_prefetch(read_place_of(&l2->reads, &route, sm, access.sectors).recent);
    if (l2->start == L2_HOLDS_EVERYTHING)
        return;
    cache_prefetch(&l2->tags, key_in(&route, route.near));
    cache_prefetch(&l2->tags, key_in(&route, route.home));
}

// A partition's entry for the line, made if need be. Making room can add to `wait`.
static struct cached_line *entry_in(struct l2 *l2, const struct route *route, unsigned partition,
                                    double *wait) {
    const uint32_t key = key_in(route, partition);
    struct cached_line *line = cache_find(&l2->tags, key);
    if (line)
        return line;
    if (l2->gpu->l2.spares_dirty)
        cache_spare_dirty(&l2->tags, key);
    struct eviction eviction;
    line = cache_insert(&l2->tags, key, &eviction);
    if (is_inherited(l2, route, partition)) {
        line->valid = ALL_SECTORS;
    } else {
        l2->inserted_lines += route->own_share;
        *wait = larger(*wait, make_dirty_room(l2, route));
    }
    if (eviction.line.dirty)
        *wait = larger(*wait, write_back(l2, route, &eviction.line));
    return line;
}

// A request may be booked well ahead, behind its SM's backlog. Other SMs must not wait for that
// backlog: had they come first, they would have fetched the line themselves.
static double as_if_sent_now(const struct l2 *l2, const struct route *route, double done_at) {
    return done_at - larger(route->at - l2->slices.epoch.end, 0);
}

static double fill(const struct l2 *l2, const struct route *route, struct cached_line *line,
                   unsigned sectors, double done_at) {
    line_fill(line, sectors, as_if_sent_now(l2, route, done_at));
    return line_ready_at(line, done_at);
}

// Parts of the GPU that go through a buffer together wait for each line together. Otherwise only
// one of a line's sharers is the first to ask for it.
static bool is_in_step(const struct l2 *l2, const struct route *route) {
    return l2->are_sms_in_step && route->placement->alias &&
           route->placement->alias->is_used_in_step;
}

static bool did_others_come_first(const struct l2 *l2, const struct route *route) {
    return !is_in_step(l2, route) && unit_fraction(route->hash >> 40) > route->own_share;
}

// Makes the home's sectors valid. `hit_at` is when a hit there would be back at the SM.
static double fill_home(struct l2 *l2, const struct route *route, struct cached_line *home,
                        unsigned sectors, double hit_at) {
    const unsigned missing = sectors & ~home->valid;
    const unsigned fetched = missing ? dram_burst_sectors(&l2->dram, missing) & ~home->valid : 0;
    const bool others_came_first = missing && did_others_come_first(l2, route);
    const double paid_share = is_in_step(l2, route) ? route->own_share : 1;
    l2->dram.counters.missed_sectors += others_came_first ? 0 : count_sectors(missing);
    if (!route->is_timed || others_came_first) {
        l2->dram.counters.read_sectors +=
            others_came_first ? 0 : paid_share * count_sectors(fetched);
        home->valid |= (uint8_t)fetched;
        return hit_at;
    }
    if (missing) {
        const double dram_cycles =
            dram_read(&l2->dram, route->line, fetched, paid_share, route->at);
        const double fetched_at =
            hit_at + larger(dram_cycles, slices_fill(&l2->slices, route, fetched));
        return fill(l2, route, home, fetched, fetched_at);
    }
    return line_ready_at(home, hit_at);
}

// `hit_at` is when a near hit in an idle cache would be back; so is the result for this request.
// `wait` is that for its slice.
static double read_line(struct l2 *l2, const struct route *route, unsigned sectors, double hit_at,
                        double wait) {
    const struct l2_config *config = &l2->gpu->l2;
    if (l2->start == L2_HOLDS_EVERYTHING)
        return hit_at + wait;
    struct cached_line *near = entry_in(l2, route, route->near, &wait);
    if (route->near == route->home)
        return larger(fill_home(l2, route, near, sectors, hit_at), hit_at + wait);

    const unsigned missing = sectors & ~near->valid;
    if (missing && did_others_come_first(l2, route)) {
        near->valid |= (uint8_t)missing;
    } else if (missing) {
        struct cached_line *home = entry_in(l2, route, route->home, &wait);
        if (route->is_timed)
            wait = larger(wait, slices_read(&l2->slices, route, route->home, missing));
        // The trip is added afterwards, so that the home's own SMs do not wait for it too.
        const double far_at = fill_home(l2, route, home, missing, hit_at) + config->far_cycles;
        const unsigned copied = dram_burst_sectors(&l2->dram, missing) & home->valid;
        return larger(fill(l2, route, near, copied, far_at), hit_at + wait);
    }
    return larger(line_ready_at(near, hit_at), hit_at + wait);
}

static double read_merged(struct l2 *l2, const struct route *route, unsigned sm, unsigned sectors,
                          double hit_at) {
    const struct l2_config *config = &l2->gpu->l2;
    const struct read_place place = read_place_of(&l2->reads, route, sm, sectors);
    const double now = as_if_sent_now(l2, route, route->at);
    const double shared_at = shared_read_done_at(place, route, sm, now);
    const double replied_at = hit_at + slices_reply(&l2->slices, route, sectors);
    // Here a group's first SM nearly always asks first. On the card, one of either partition may.
    const unsigned asked =
        (route->near ^ route->home ^ sm / config->merging_sms) & (config->partitions - 1);
    if (shared_at > now) {
        l2->counters.l2_sectors[USE_READ] -= count_sectors(sectors);
        return larger(larger(shared_at, replied_at),
                      hit_at + slices_join(&l2->slices, route, asked));
    }
    const double done_at =
        read_line(l2, route, sectors, hit_at, slices_read(&l2->slices, route, asked, sectors));
    remember_read(place, sm, as_if_sent_now(l2, route, done_at),
                  route->near != route->home && done_at >= hit_at + config->far_cycles);
    return larger(done_at, replied_at);
}

// Returns the line that drops out of the ring, if L2 still has it.
static struct cached_line *enter_ring(struct l2 *l2, struct line_ring *ring, uint32_t line) {
    enum { FORESEEN_KEYS = 4 };
    const uint32_t key = ring->keys[ring->oldest];
    ring->keys[ring->oldest] = line + 1;
    ring->oldest = ring->oldest + 1 == ring->size ? 0 : ring->oldest + 1;
    if (ring->oldest + FORESEEN_KEYS < ring->size && ring->keys[ring->oldest + FORESEEN_KEYS])
        cache_prefetch(&l2->tags, ring->keys[ring->oldest + FORESEEN_KEYS] - 1);
    return key ? cache_peek(&l2->tags, key - 1) : NULL;
}

static double clean(struct l2 *l2, const struct route *route, struct cached_line *line) {
    const double wait = write_back(l2, route, line);
    line->valid |= line->dirty;
    line->dirty = line->written_bytes = 0;
    line->was_spared = false;
    return wait;
}

// Notes a newly dirty line, and writes back the one it pushes over the limit. Returns the wait.
static double limit_dirty_lines(struct l2 *l2, const struct route *route,
                                struct cached_line *dirtied) {
    const unsigned turn = l2->dirtied.oldest & DIRTY_TURN_MASK;
    struct cached_line *line = enter_ring(l2, &l2->dirtied, route->line);
    const bool is_due = line && line->dirty && line->dirty_turn == turn;
    dirtied->dirty_turn = turn & DIRTY_TURN_MASK;
    return is_due ? clean(l2, route, line) : 0;
}

// Likewise, since only some lines can keep a mask of their written bytes.
static double limit_partly_written_lines(struct l2 *l2, const struct route *route) {
    struct cached_line *line = enter_ring(l2, &l2->partly_written, route->line);
    return line && unfilled_sectors(line) ? clean(l2, route, line) : 0;
}

// L2 only counts the bytes written. A count that fills all sectors but one is taken to do so.
static void write_sectors(struct cached_line *line, struct line_access access, unsigned bytes) {
    line->valid |= access.whole_sectors;
    line->dirty |= access.sectors;
    line->written_bytes = (uint8_t)earlier(line->written_bytes + bytes, LINE_BYTES);
    const unsigned unfilled = unfilled_sectors(line);
    const unsigned dirty_bytes = count_sectors(line->dirty) * SECTOR_BYTES;
    if (line->written_bytes >= dirty_bytes)
        line->valid |= line->dirty;
    else if (line->written_bytes > dirty_bytes - SECTOR_BYTES)
        line->valid |= (uint8_t)(unfilled & (unfilled - 1));
}

// Writes and atomics take effect at the line's home. The writer's partition keeps whole sectors
// too.
static double change_line(struct l2 *l2, const struct route *route, enum line_use use,
                          struct line_access before, struct line_access access, double hit_at) {
    const struct l2_config *config = &l2->gpu->l2;
    double wait = 0;
    if (route->is_timed)
        wait = use == USE_WRITE ? slices_write(&l2->slices, route, before, access)
                                : slices_atomic(&l2->slices, route, access);
    hit_at += route->near == route->home ? 0 : config->far_cycles;
    if (l2->start == L2_HOLDS_EVERYTHING)
        return hit_at + wait;

    if (use == USE_WRITE && route->near != route->home && access.whole_sectors)
        entry_in(l2, route, route->near, &wait)->valid |= access.whole_sectors;
    struct cached_line *home = entry_in(l2, route, route->home, &wait);
    if (home->was_spared && !unfilled_sectors(home)) // its write-back is due already
        wait = larger(wait, clean(l2, route, home));
    if (use == USE_ATOMIC && route->is_timed && access.sectors & ~home->valid)
        wait =
            larger(wait, slices_replay_atomic(&l2->slices, route, access.sectors & ~home->valid));
    const double done_at =
        use == USE_ATOMIC ? fill_home(l2, route, home, access.sectors, hit_at) : hit_at;
    if (!home->dirty) {
        home->shares_row = dram_touch_row(&l2->dram, route->line, true);
        wait = larger(wait, limit_dirty_lines(l2, route, home));
        wait = larger(wait, count_dirtied_line(l2, route));
    }
    const bool was_filled = !unfilled_sectors(home);
    write_sectors(home, access, access.bytes - before.bytes);
    if (was_filled && unfilled_sectors(home))
        wait = larger(wait, limit_partly_written_lines(l2, route));
    return larger(done_at, hit_at + wait);
}

// Pinned memory is not kept in L2.
static double cross_bus(struct l2 *l2, const struct route *route, enum line_use use,
                        unsigned booked_sectors, unsigned sectors) {
    const struct bus_config *bus = &l2->gpu->bus;
    const double cycles_per_ns = l2->dram.cycles_per_ns;
    const double byte_cycles = cycles_per_ns / bus->gb_per_s / l2->share;
    const double bytes = sectors * SECTOR_BYTES;
    double wait = 0;
    if (use != USE_READ) {
        const double booked_bytes =
            booked_sectors ? larger(booked_sectors * SECTOR_BYTES, bus->least_write_bytes) : 0;
        l2->counters.host_write_sectors += sectors - booked_sectors;
        wait = serve_pooled(&l2->to_host, l2->slices.epoch, route->at,
                            byte_cycles * (larger(bytes, bus->least_write_bytes) - booked_bytes));
    }
    if (use == USE_WRITE)
        return wait;
    l2->counters.host_read_sectors += sectors;
    wait = larger(wait, serve_pooled(&l2->from_host, l2->slices.epoch, route->at,
                                     byte_cycles * larger(bytes, bus->least_read_bytes)));
    return wait + bus->latency_ns * cycles_per_ns;
}

static inline struct route timed_route(const struct l2 *l2, unsigned sm, struct line_access access,
                                       double at) {
    struct route route = route_of(l2, sm, access.line);
    route.is_timed = true;
    await_turn(l2->turns, sm);
    route.is_bulk = access.is_bulk;
    route.at = at;
    return route;
}

// When a near hit in an idle cache would be back.
static inline double idle_hit_at(const struct l2_config *config, const struct route *route,
                                 unsigned sm) {
    // Between -1 and 1, and always the same for an SM and a line.
    const double distance = 2 * unit_fraction((route->hash >> 16) * (2 * sm + 1) >> 8) - 1;
    // Likewise for a pair of SMs and all lines. Any few pairs cover the range; the first has 0.
    const double place = 1 - 2 * unit_fraction(0x8000 + sm / 2 * (GOLDEN_RATIO_64 >> 48));
    return route->at + config->latency_cycles + distance * config->spread_cycles +
           place * config->sm_spread_cycles;
}

double l2_access(struct l2 *l2, unsigned sm, enum line_use use, struct line_access access,
                 double at) {
    const struct route route = timed_route(l2, sm, access, at);
    access = as_aliased(&route, access);
    const unsigned sectors = count_sectors(access.sectors);
    l2->counters.l2_sectors[use] += sectors;
    const double hit_at = idle_hit_at(&l2->gpu->l2, &route, sm);
    if (route.placement->is_pinned)
        return hit_at + cross_bus(l2, &route, use, 0, sectors);
    if (use != USE_READ)
        return change_line(l2, &route, use, NOT_YET_BOOKED, access, hit_at);
    if (l2->gpu->l2.merging_sms > 1)
        return read_merged(l2, &route, sm, access.sectors, hit_at);
    return read_line(l2, &route, access.sectors, hit_at,
                     slices_read(&l2->slices, &route, route.near, access.sectors));
}

double l2_extend_write(struct l2 *l2, unsigned sm, struct line_access before,
                       struct line_access access, double at) {
    const struct route route = timed_route(l2, sm, access, at);
    const unsigned booked = count_sectors(before.sectors);
    const unsigned sectors = count_sectors(access.sectors);
    l2->counters.l2_sectors[USE_WRITE] += sectors - booked;
    const double hit_at = idle_hit_at(&l2->gpu->l2, &route, sm);
    if (route.placement->is_pinned)
        return hit_at + cross_bus(l2, &route, USE_WRITE, booked, sectors);
    return change_line(l2, &route, USE_WRITE, before, as_aliased(&route, access), hit_at);
}

void l2_warm(struct l2 *l2, unsigned sm, enum line_use use, struct line_access access) {
    const struct route route = route_of(l2, sm, access.line);
    if (route.placement->is_pinned)
        return;
    await_turn(l2->turns, sm);
    access = as_aliased(&route, access);
    if (use == USE_READ)
        read_line(l2, &route, access.sectors, 0, 0);
    else
        change_line(l2, &route, use, NOT_YET_BOOKED, access, 0);
}

uint64_t l2_held_lines(const struct l2 *l2) {
    uint64_t lines = 0;
    for (uint32_t set = 0; set < l2->tags.set_count; set++)
        for (unsigned way = 0; way < l2->tags.ways; way++)
            lines += l2->tags.sets[set].tags[way] - 1 < FAR_COPY;
    return lines;
}
