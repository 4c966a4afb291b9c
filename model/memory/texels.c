#include "model/memory/texels.h"

#include "isa/memory/for_lanes.h"
#include "model/memory/banks.h"

#include <string.h>

// What a lane gets in one pass through the unit.
enum { PASS_BYTES = 8 };

enum { TEXEL_BANKS = 16, TEXEL_BANK_BYTES = 8, TILE_TAG_BANKS = 4 };
enum { SECTOR_WORDS = SECTOR_BYTES / TEXEL_BANK_BYTES };
enum { MOST_TEXELS = FOOTPRINT_TAPS * WARP_LANES };

// What the warp touches.
struct touched_lines {
    unsigned count;
    uint64_t lines[MOST_TEXELS];
    uint32_t covered[MOST_TEXELS][LINE_SECTORS]; // a bit a byte
    uint16_t group_words[MOST_TEXELS];           // the latest group's, a bit for each bank's width
};

// Neighbouring texels come in runs, so the search starts from the newest.
static inline unsigned number_line(struct touched_lines *touched, uint64_t line) {
    for (unsigned i = touched->count; i-- > 0;)
        if (touched->lines[i] == line)
            return i;
    touched->lines[touched->count] = line;
    memset(touched->covered[touched->count], 0, sizeof *touched->covered);
    touched->group_words[touched->count] = 0;
    return touched->count++;
}

// In an array, the lower half of a tile has its banks swapped, so that a column does not conflict.
static unsigned bank_of(const struct footprint *footprint, uint64_t word) {
    return (unsigned)(word ^ (footprint->is_tiled ? word / TEXEL_BANKS % 2 * 4 : 0)) % TEXEL_BANKS;
}

static bool has_wide_texels(const struct footprint *footprint) {
    return footprint->is_sampled && footprint->is_tiled && footprint->tap_bytes > TEXEL_BANK_BYTES;
}

// The halves of wide texels are read in turn, each as if it were a whole texel: the bits of a
// tile's column move down by one place.
static uint64_t word_of(const struct footprint *footprint, uint64_t address) {
    if (has_wide_texels(footprint))
        address = address >> 9 << 8 | (address & 0xd0) | (address >> 3 & 32) | (address >> 2 & 8);
    return address / TEXEL_BANK_BYTES;
}

// The lanes that the unit takes together.
struct group {
    unsigned sectors, lines, wavefronts;
};

static struct group visit_group(const struct footprint *footprint, lane_mask lanes,
                                struct touched_lines *touched) {
    struct group group = {0};
    uint8_t words_in_bank[TEXEL_BANKS] = {0};
    uint8_t lines_in_bank[TILE_TAG_BANKS] = {0}; // each of a tile's four lines has its own
    memset(touched->group_words, 0, touched->count * sizeof *touched->group_words);
    FOR_LANES_IN (lane, lanes) {
        for (unsigned tap = 0; tap < footprint->tap_count; tap++) {
            if (!(footprint->tap_lanes[tap] & lane_bit(lane)))
                continue;
            const uint64_t address = footprint->address[tap][lane];
            const unsigned line = number_line(touched, address / LINE_BYTES);
            const unsigned sector = address / SECTOR_BYTES % LINE_SECTORS;
            const unsigned word = address % LINE_BYTES / TEXEL_BANK_BYTES;
            const unsigned known = touched->group_words[line];
            touched->group_words[line] |= (uint16_t)bit(word);
            touched->covered[line][sector] |=
                (uint32_t)(lowest_bits(footprint->tap_bytes) << address % SECTOR_BYTES);
            const bool is_new_line = known == 0, is_new_word = !(known & bit(word));
            group.lines += is_new_line;
            group.sectors += (known >> sector * SECTOR_WORDS & lowest_bits(SECTOR_WORDS)) == 0;
            lines_in_bank[address / LINE_BYTES % TILE_TAG_BANKS] += is_new_line;
            words_in_bank[bank_of(footprint, word_of(footprint, address))] += is_new_word;
        }
    }
    // The rows of a pitched image are spread over the banks, whatever its pitch.
    group.wavefronts =
        (unsigned)(footprint->is_pitched
                       ? (int64_t)divide_up(group.sectors, LINE_SECTORS)
                       : later(busiest_bank(words_in_bank, TEXEL_BANKS),
                               footprint->is_tiled ? busiest_bank(lines_in_bank, TILE_TAG_BANKS)
                                                   : 0));
    return group;
}

static struct line_access line_access_of(const struct touched_lines *touched, unsigned index) {
    struct line_access access = {.line = touched->lines[index]};
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++) {
        const uint32_t bytes = touched->covered[index][sector];
        access.sectors |= (uint8_t)((bytes != 0) << sector);
        access.whole_sectors |= (uint8_t)((bytes == UINT32_MAX) << sector);
        access.bytes += (uint8_t)count_bits(bytes);
    }
    return access;
}

// A request holds a line a lane. A scattered filter touches more, and then each line that is kept
// stands for a few, so that as many are asked for.
static void list_lines(const struct touched_lines *touched, struct coalesced_request *request) {
    const unsigned count = touched->count;
    request->words = (uint8_t)later((count + WARP_LANES - 1) / WARP_LANES, 1);
    request->line_count = (uint8_t)(count / request->words);
    for (unsigned i = 0; i < request->line_count; i++) {
        struct line_access access = line_access_of(touched, i * request->words);
        // The run ends at the line, so that it stays inside the allocation.
        access.line -= (uint64_t)earlier(
            request->words - 1, (int64_t)(access.line & ALLOCATION_OFFSET_MASK / LINE_BYTES));
        request->lines[i] = access;
        request->sectors += (uint8_t)count_sectors(access.sectors);
        request->used_bytes += access.bytes;
    }
}

static unsigned count_passes(const struct footprint *footprint, bool is_store, lane_mask lanes,
                             struct group group, struct touched_lines *touched) {
    const unsigned parts =
        (unsigned)later((int64_t)divide_up(footprint->returned_bytes, PASS_BYTES), 1);
    const unsigned planes = footprint->blended_planes;
    if (is_store && parts > 1) // each part goes to each line in turn
        return (unsigned)later(group.wavefronts, (int64_t)parts * group.lines);
    if (planes == 0 || footprint->tap_bytes <= PASS_BYTES)
        return (unsigned)later(group.wavefronts, parts * later(planes, 1));
    // Wide texels are filtered for two lanes at a time, or in a volume for one.
    const unsigned together = planes > 1 ? 1 : 2;
    unsigned passes = 0;
    for (unsigned first = first_lane(lanes) & -together; first < WARP_LANES; first += together) {
        const lane_mask some = lanes & (lane_mask)(lowest_bits(together) << first);
        if (some)
            passes +=
                parts * (unsigned)later(visit_group(footprint, some, touched).wavefronts, planes);
    }
    return passes;
}

void coalesce_texels(const struct texture_config *config, const struct footprint *footprint,
                     bool is_store, struct coalesced_request *request) {
    const unsigned group_lanes = footprint->is_sampled ? QUAD_LANES : 2 * QUAD_LANES;
    struct touched_lines touched;
    touched.count = 0;
    struct texture_demand demand = {.is_surface = footprint->is_surface,
                                    .is_sampled = footprint->is_sampled,
                                    .is_filtered = footprint->blended_planes > 0};
    for (unsigned first = 0; first < WARP_LANES; first += group_lanes) {
        const lane_mask lanes = footprint->lanes & (lane_mask)(lowest_bits(group_lanes) << first);
        if (lanes == 0)
            continue;
        const struct group group = visit_group(footprint, lanes, &touched);
        demand.passes += (uint16_t)count_passes(footprint, is_store, lanes, group, &touched);
        demand.sectors += (uint16_t)group.sectors;
    }
    demand.busy_cycles =
        (float)(demand.passes * group_lanes /
                (footprint->is_sampled ? config->sample_lanes : config->fetch_lanes));

    memset(request, 0, offsetof(struct coalesced_request, lines));
    list_lines(&touched, request);
    request->wavefronts = 1; // the unit has its own way out of the cache, which its passes time
    request->transactions = request->sectors;
    request->is_texture = true;
    request->texture = demand;
}
