// Texture and surface operations: finds each lane's taps, and moves and filters what is needed.
#include "isa/base/arithmetic.h"
#include "isa/exec/access.h"
#include "isa/texture/filter.h"

#include <inttypes.h>
#include <string.h>

enum { WORD_BYTES = 4, TEXTURE_HOST_COST = 32 };

_Static_assert((int)FOOTPRINT_TAPS == MAX_TAPS, "a footprint holds every tap");

// The part of an operation that its lanes with one handle do.
struct texture_access {
    const struct step_context *context;
    const struct task *task;
    const struct op *op;
    struct sources sources;
    struct lanes *d;

    lane_mask lanes;
    struct lookup lookup;
    unsigned tap_bytes, most_taps;
    unsigned tap_counts[WARP_LANES];
    struct tap taps[WARP_LANES][MAX_TAPS];
    lane_mask reading[MAX_TAPS]; // the lanes whose tap is not skipped, and is inside the image
};

static bool is_on_surface(const struct op *op) {
    return op->code >= OP_SURFACE_LOAD;
}

// The card would read zeros, which is never what was meant.
static const char *mismatch_of(const struct op *op, const struct texture *texture) {
    const struct image *image = &texture->image;
    if (op->code == OP_QUERY)
        return NULL;
    if (is_on_surface(op) != texture->is_surface)
        return is_on_surface(op) ? "a surface access is given a texture object"
                                 : "a texture access is given a surface object";
    if (is_on_surface(op))
        return NULL;
    if ((op->code == OP_FETCH && op->mode == IMAGE_1D) != (image->storage == STORAGE_LINEAR))
        return "tex1Dfetch reads textures in linear memory, such as texture(buffer):f32[1024], and "
               "no other function does";
    // A 1D array is a 2D one of one row.
    return op->mode == image->shape || (op->mode <= IMAGE_2D && image->shape <= IMAGE_2D)
               ? NULL
               : "the access and the texture differ in their dimensions or layers";
}

static bool find_object(struct texture_access *access, uint32_t handle) {
    const struct step_context *context = access->context;
    const unsigned lane = first_lane(access->lanes);
    if (!texture_find(context->execution->memory, handle, &access->lookup.texture)) {
        fault_at(context, FAULT_OUT_OF_BOUNDS, access->task->instruction, lane,
                 "%" PRIu32 " is not the handle of a texture or surface object; %s", handle,
                 context->execution->has_host_pointers
                     ? "is it destroyed, or its memory freed?"
                     : "give one as texture:f32[64x64] or surface:f32[64x64]");
        return false;
    }
    const char *mismatch = mismatch_of(access->op, &access->lookup.texture);
    if (mismatch)
        fault_at(context, FAULT_ILLEGAL_INSTRUCTION, access->task->instruction, lane, "%s",
                 mismatch);
    lookup_prepare(&access->lookup);
    return !mismatch;
}

static void query(const struct texture_access *access) {
    const struct image *image = &access->lookup.texture.image;
    FOR_LANES_IN (lane, access->lanes) {
        const unsigned index = (unsigned)earlier(access->sources.a->word[lane], image->levels - 1U);
        const struct level level = image_level(image, index);
        uint32_t answers[MAX_CHANNELS] = {
            level.size[0], image->storage == STORAGE_LINEAR ? 0 : level.size[1],
            image->shape == IMAGE_3D ? level.size[2] : 0, image->levels};
        if (image->shape & IMAGE_LAYERED)
            answers[image->shape == IMAGE_1D_LAYERED ? 1 : 2] =
                image->layers / (image->shape == IMAGE_CUBE_LAYERED ? CUBE_FACES : 1);
        for (unsigned channel = 0, word = 0; channel < MAX_CHANNELS; channel++)
            if (access->op->immediate >> channel & 1)
                access->d[word++].word[lane] = answers[channel];
    }
}

// ---- Taps

// Filled in place, since the host stalls on copying a struct that was stored in parts.
static void read_position(const struct texture_access *access, unsigned lane,
                          struct position *position) {
    const struct op *op = access->op;
    const unsigned coordinates = shape_coordinates(op->mode);
    for (unsigned axis = 0; axis < coordinates; axis++)
        position->coordinates[axis] = access->sources.a[axis].word[lane];
    if (op->mode & IMAGE_LAYERED)
        position->layer = access->sources.a[coordinates].word[lane];
    if (!is_on_surface(op)) {
        position->level = access->sources.b[0].word[lane];
        position->offsets = access->sources.b[1].word[lane];
    }
}

static bool check_surface_taps(const struct texture_access *access, unsigned lane,
                               const struct position *position) {
    const struct op *op = access->op;
    const bool is_aligned = position->coordinates[0] % op->bytes == 0;
    if (is_aligned && (access->taps[lane]->address || op->immediate != BOUNDARY_TRAP))
        return true;
    const struct level *level = &access->lookup.first_level;
    fault_at(access->context, is_aligned ? FAULT_OUT_OF_BOUNDS : FAULT_MISALIGNED,
             access->task->instruction, lane,
             "%s %u-byte surface %s at byte %d of row %d of plane %d; the surface has %" PRIu64
             " bytes by %u rows by %u planes",
             is_aligned ? "out-of-bounds" : "misaligned", op->bytes,
             op->code == OP_SURFACE_LOAD ? "load" : "store", (int32_t)position->coordinates[0],
             (int32_t)position->coordinates[1],
             (int32_t)(position->coordinates[2] | position->layer), level->row_bytes,
             level->size[1], level->size[2] * access->lookup.texture.image.layers);
    return false;
}

static unsigned taps_at(const struct texture_access *access, const struct position *position,
                        struct tap *taps) {
    const struct op *op = access->op;
    switch (op->code) {
    case OP_SAMPLE:
        return sample_taps(&access->lookup, position, taps);
    case OP_GATHER:
        return gather_taps(&access->lookup, position, taps);
    case OP_FETCH:
        return fetch_taps(&access->lookup, position, taps);
    default:
        return surface_taps(&access->lookup, position, op->bytes, op->immediate == BOUNDARY_CLAMP,
                            taps);
    }
}

static bool find_taps(struct texture_access *access) {
    struct footprint *footprint = &access->context->execution->footprint;
    access->tap_bytes = is_on_surface(access->op) ? access->op->bytes : access->lookup.texel_bytes;
    access->most_taps = 0;
    memset(access->reading, 0, sizeof access->reading);
    struct position position = {0};
    FOR_LANES_IN (lane, access->lanes) {
        read_position(access, lane, &position);
        const struct tap *taps = access->taps[lane];
        const unsigned count = access->tap_counts[lane] =
            taps_at(access, &position, access->taps[lane]);
        if (is_on_surface(access->op) && !check_surface_taps(access, lane, &position))
            return false;
        for (unsigned i = 0; i < count; i++) {
            access->reading[i] |= taps[i].address && !taps[i].is_skipped ? lane_bit(lane) : 0;
            footprint->address[i][lane] = taps[i].cached_address;
        }
        access->most_taps = count > access->most_taps ? count : access->most_taps;
    }
    return true;
}

// Where lanes have different objects, the last one's format stands for all.
static void describe(const struct texture_access *access) {
    const struct op *op = access->op;
    const struct texture *texture = &access->lookup.texture;
    struct step *step = access->context->step;
    struct footprint *footprint = &access->context->execution->footprint;
    const unsigned channels = op->code == OP_GATHER ? MAX_CHANNELS : texture->image.channels;
    const unsigned returned_channels = count_bits(op->immediate & (uint32_t)lowest_bits(channels));
    footprint->is_tiled = texture->image.storage == STORAGE_ARRAY;
    footprint->is_pitched = texture->image.storage == STORAGE_PITCHED;
    footprint->tap_bytes = (uint8_t)access->tap_bytes;
    footprint->returned_bytes =
        (uint8_t)(is_on_surface(op) ? op->bytes
                                    : returned_channels * channel_bytes(&texture->image));
    footprint->blended_planes =
        op->code == OP_SAMPLE ? (uint8_t)(access->most_taps / PLANE_TAPS) : 0;
    footprint->tap_count = (uint8_t)later(footprint->tap_count, access->most_taps);
    for (unsigned i = 0; i < access->most_taps; i++) {
        footprint->tap_lanes[i] |= access->reading[i];
        FOR_LANES_IN (lane, access->reading[i] & ~step->enabled)
            step->address[lane] = footprint->address[i][lane];
        step->enabled |= access->reading[i];
    }
}

// ---- Values

static void list_addresses(const struct texture_access *access, unsigned tap,
                           uint64_t address[WARP_LANES]) {
    FOR_LANES_IN (lane, access->reading[tap])
        address[lane] = access->taps[lane][tap].address;
}

// Lanes that do not read the tap get zeros.
static void load_tap(const struct texture_access *access, unsigned tap, struct lanes *words) {
    uint64_t address[WARP_LANES] = {0};
    uint32_t *targets[MAX_CHANNELS] = {0};
    list_addresses(access, tap, address);
    for (unsigned word = 0; word * WORD_BYTES < access->tap_bytes; word++) {
        targets[word] = words[word].word;
        FOR_LANES_IN (lane, access->lanes & ~access->reading[tap])
            words[word].word[lane] = 0;
    }
    if (access->reading[tap])
        memory_gather(access->context->execution->memory, address, access->reading[tap],
                      access->tap_bytes, targets);
}

static bool store_tap(const struct texture_access *access) {
    uint64_t address[WARP_LANES] = {0};
    const uint32_t *words[MAX_CHANNELS] = {0};
    list_addresses(access, 0, address);
    for (unsigned word = 0; word * WORD_BYTES < access->tap_bytes; word++)
        words[word] = access->sources.b[word].word;
    return !access->reading[0] ||
           memory_scatter(access->context->execution->memory, address, access->reading[0],
                          access->tap_bytes, words, access->context->error);
}

// One word of the result: a channel of each lane's filtered texel, or of one texel of a gather.
static void make_word(const struct texture_access *access, struct lanes (*texels)[MAX_CHANNELS],
                      unsigned channel, unsigned first_tap, struct lanes *word) {
    const struct texture *texture = &access->lookup.texture;
    if (channel >= texture->image.channels) {
        FOR_LANES_IN (lane, access->lanes)
            word->word[lane] = 0;
        return;
    }
    const unsigned width = type_bits(texture->image.type);
    const unsigned at = channel * width;
    const uint32_t mask = (uint32_t)lowest_bits(width);
    const uint32_t border = access->op->code == OP_FETCH ? 0 : border_channel(texture, channel);
    FOR_LANES_IN (lane, access->lanes) {
        const struct tap *taps = access->taps[lane];
        const unsigned count = access->tap_counts[lane];
        uint32_t bits[MAX_TAPS];
        for (unsigned i = 0; i < count; i++)
            bits[i] = taps[i].address ? texels[i][at / 32].word[lane] >> at % 32 & mask : border;
        word->word[lane] = count > 1 && access->op->code == OP_SAMPLE
                               ? blend_channel(texture, taps, bits, count)
                               : read_channel(texture, bits[first_tap]);
    }
}

static void load_texels(const struct texture_access *access) {
    static const uint8_t gather_order[PLANE_TAPS] = {2, 3, 1, 0};
    const struct op *op = access->op;
    struct lanes texels[MAX_TAPS][MAX_CHANNELS];
    for (unsigned tap = 0; tap < access->most_taps; tap++)
        load_tap(access, tap, texels[tap]);
    struct lanes *word = access->d;
    for (unsigned i = 0; i < MAX_CHANNELS; i++) {
        if (!(op->immediate >> i & 1))
            continue;
        if (op->code == OP_GATHER)
            make_word(access, texels, op->immediate >> GATHER_SHIFT, gather_order[i], word++);
        else
            make_word(access, texels, i, 0, word++);
    }
}

static bool move_data(const struct texture_access *access, allocation_set allocation) {
    struct execution *execution = access->context->execution;
    if (access->op->code == OP_SURFACE_LOAD)
        load_tap(access, 0, access->d);
    else if (access->op->code != OP_SURFACE_STORE)
        load_texels(access);
    else if (execution->keeps_stores && execution->run_ahead)
        execution->run_ahead->written |= allocation;
    else if (execution->keeps_stores)
        return store_tap(access);
    return true;
}

static bool access_object(struct texture_access *access, uint32_t handle) {
    if (!find_object(access, handle))
        return false;
    if (access->op->code == OP_QUERY) {
        query(access);
        return true;
    }
    if (!find_taps(access))
        return false;
    describe(access);
    const allocation_set allocation = allocation_bit(allocation_of(access->lookup.texture.address));
    if (access->context->step->enabled && access->context->execution->plan.reads[SPACE_GLOBAL] &&
        !check_freshness(access->context, access->task, allocation,
                         &(struct address_range){0, UINT64_MAX}))
        return false;
    return !access->task->moves_data || move_data(access, allocation);
}

bool texture_execute(const struct step_context *context, const struct task *task,
                     lane_mask enabled) {
    struct execution *execution = context->execution;
    struct texture_access access; // too large to clear
    access.context = context;
    access.task = task;
    access.op = task->op;
    access.sources = sources_of(context, task);
    access.d = draft_of(context);

    struct footprint *footprint = &execution->footprint;
    memset(footprint, 0, offsetof(struct footprint, address));
    footprint->lanes = enabled;
    footprint->is_surface = is_on_surface(task->op);
    footprint->is_sampled = task->op->code == OP_SAMPLE || task->op->code == OP_GATHER;
    context->step->footprint = footprint;
    context->step->enabled = 0;
    execution->host_cost += TEXTURE_HOST_COST;

    const uint32_t *handles = access.sources.c->word;
    for (lane_mask rest = enabled; rest; rest &= ~access.lanes) {
        const uint32_t handle = handles[first_lane(rest)];
        access.lanes = 0;
        FOR_LANES_IN (lane, rest)
            access.lanes |= handles[lane] == handle ? lane_bit(lane) : 0;
        if (!access_object(&access, handle))
            return false;
    }
    if (task->widths.d > 0)
        execution->loops.merge(open_result(context, task, enabled), access.d, task->widths.d,
                               enabled);
    return true;
}
