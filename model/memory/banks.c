// A wavefront reads one row of each bank, and serves every lane that wants a word of it. Wide
// accesses go a half or a quarter of the warp at a time, because a bank returns only one word.
#include "model/memory/banks.h"

#include "isa/memory/for_lanes.h"

enum { NEAR_ROWS = 64 };

static bool pairs_up(const struct bank_access *access, unsigned distance) {
    for (lane_mask rest = access->lanes; rest; rest &= rest - 1) {
        const unsigned lane = lowest_bit(rest);
        const unsigned partner = lane ^ distance;
        if (access->lanes & bit(partner) && access->address[lane] != access->address[partner])
            return false;
    }
    return true;
}

static unsigned lanes_in_a_wavefront(const struct bank_access *access, unsigned bank_bytes) {
    if (access->bytes <= bank_bytes)
        return WARP_LANES;
    const unsigned lanes = BANKS * bank_bytes / access->bytes;
    // Kepler's wide banks take two wavefronts for 16 bytes a lane, whatever the addresses.
    const bool can_pair = access->can_pair && bank_bytes == WORD_BYTES;
    return can_pair && (pairs_up(access, 1) || pairs_up(access, 2)) ? 2 * lanes : lanes;
}

static bool has_a_bank_for_each_lane(const uint64_t *address, lane_mask lanes) {
    if (lanes != ALL_LANES)
        return false;
    uint32_t banks = 0;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        banks |= UINT32_C(1) << address[lane] / WORD_BYTES % BANKS;
    return banks == UINT32_MAX;
}

// The usual case in global memory: the lanes of each bank want one word.
static bool is_one_word_a_bank(const uint64_t *address, lane_mask lanes) {
    uint64_t words[BANKS];
    FOR_LANES_IN (lane, lanes)
        words[address[lane] / WORD_BYTES % BANKS] = address[lane] / WORD_BYTES;
    FOR_LANES_IN (lane, lanes)
        if (words[address[lane] / WORD_BYTES % BANKS] != address[lane] / WORD_BYTES)
            return false;
    return true;
}

// Whether the rows differ so little that each can be a bit of a mask, as in a small table.
static bool are_rows_near(const uint64_t *address, lane_mask lanes, unsigned row_shift) {
    uint64_t differences = 0;
    FOR_LANES_IN (lane, lanes)
        differences |= address[lane] ^ address[first_lane(lanes)];
    return differences >> row_shift < NEAR_ROWS;
}

static void count_near_rows(const uint64_t *address, lane_mask lanes, unsigned row_shift,
                            uint8_t row_counts[restrict BANKS]) {
    uint64_t rows[BANKS] = {0};
    FOR_LANES_IN (lane, lanes) {
        const unsigned bank = address[lane] / WORD_BYTES % BANKS;
        const uint64_t row = bit((address[lane] >> row_shift) % NEAR_ROWS);
        const bool is_new = !(rows[bank] & row);
        row_counts[bank] += is_new;
        rows[bank] |= row;
    }
}

static void count_rows(const uint64_t *address, lane_mask lanes, unsigned row_shift,
                       uint8_t row_counts[restrict BANKS]) {
    struct key_numbers cells = {0};
    FOR_LANES_IN (lane, lanes) {
        const unsigned bank = address[lane] / WORD_BYTES % BANKS;
        const unsigned cells_before = cells.count;
        const bool is_new =
            number_key(&cells, (address[lane] >> row_shift) * BANKS + bank) == cells_before;
        row_counts[bank] += is_new;
    }
}

// The most rows that one bank must read. Accesses are aligned, so first words stand for the rest.
static unsigned deepest_conflict(const struct bank_access *access, lane_mask lanes,
                                 unsigned bank_bytes) {
    if (has_a_bank_for_each_lane(access->address, lanes))
        return 1;
    const unsigned row_shift = lowest_bit((uint64_t)BANKS * bank_bytes);
    uint8_t row_counts[BANKS] = {0};
    if (access->has_exclusive_lanes)
        FOR_LANES_IN (lane, lanes)
            row_counts[access->address[lane] / WORD_BYTES % BANKS]++;
    else if (are_rows_near(access->address, lanes, row_shift))
        count_near_rows(access->address, lanes, row_shift, row_counts);
    else if (is_one_word_a_bank(access->address, lanes))
        return 1;
    else
        count_rows(access->address, lanes, row_shift, row_counts);
    return busiest_bank(row_counts, BANKS);
}

struct bank_wavefronts count_wavefronts(const struct bank_access *access, unsigned bank_bytes) {
    const unsigned group_lanes = lanes_in_a_wavefront(access, bank_bytes);
    struct bank_wavefronts wavefronts = {0};
    for (unsigned first = 0; first < WARP_LANES; first += group_lanes) {
        const lane_mask lanes = access->lanes & (lane_mask)((bit(group_lanes) - 1) << first);
        wavefronts.needed += deepest_conflict(access, lanes, bank_bytes);
        wavefronts.ideal += lanes != 0;
    }
    return wavefronts;
}
