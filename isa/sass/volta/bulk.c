// The instructions of the TMA unit. Each runs once for its warp, and takes runs of uniform
// registers that it names by their first, in brackets. A row's `code` is an enum bulk_action.
#include "isa/sass/volta/tables.h"

static slot take_run(struct decoder *decoder) {
    struct op run = {0};
    take_address(decoder, &run);
    if (slot_kind(run.a) != KIND_UNIFORM || run.immediate != 0)
        decoder_fail(decoder, "%s takes uniform registers in brackets", decoder->row->name);
    return run.a;
}

static struct op start_bulk(struct decoder *decoder) {
    struct op bulk = {.code = OP_BULK, .mode = decoder->row->code, .space = SPACE_GENERIC};
    const int combine = take_one_of(decoder, "ADD MIN MAX AND OR XOR INC DEC", -1);
    if (combine >= 0)
        bulk.immediate = BULK_REDUCES | (uint32_t)combine << BULK_COMBINE_SHIFT;
    bulk.immediate |= take_modifier(decoder, "MULTICAST") ? BULK_MULTICAST : 0;
    return bulk;
}

// The last operand may be a cache policy, which the model does not take.
static void finish_bulk(struct decoder *decoder, struct op bulk, slot words[BULK_WORDS]) {
    if (next_is(decoder, FIELD_REGISTER))
        words[BULK_EXTRA] = take_source(decoder, TYPE_U32);
    if (next_is(decoder, FIELD_NAME))
        take_field(decoder, FIELD_NAME);
    bulk.b = emit_run(decoder, words, BULK_WORDS);
    emit(decoder, bulk);
}

// The first run has the tile's address, a load's barrier, and the coordinates.
static void decode_tensor_copy(struct decoder *decoder) {
    struct op bulk = start_bulk(decoder);
    const unsigned rank = (unsigned)require_one_of(decoder, "1D 2D 3D 4D 5D") + 1;
    bulk.immediate |= rank | (take_modifier(decoder, "IM2COL") ? BULK_IM2COL : 0);
    slot next = take_run(decoder);
    slot words[BULK_WORDS] = {0};
    slot coordinates[BULK_WORDS] = {0};
    if (bulk.mode != BULK_PREFETCH)
        words[BULK_TILE] = next++;
    if (bulk.mode == BULK_LOAD)
        words[BULK_BARRIER] = next++;
    for (unsigned axis = 0; axis < rank; axis++)
        *(axis < BULK_WORDS ? &coordinates[axis] : &words[BULK_LAST_COORDINATE]) = next++;
    bulk.a = take_run(decoder);
    bulk.c = emit_run(decoder, coordinates, BULK_WORDS);
    finish_bulk(decoder, bulk, words);
}

// The spaces and the runs are both given as to, then from.
static void decode_plain_copy(struct decoder *decoder) {
    struct op bulk = start_bulk(decoder);
    const bool to_shared = require_one_of(decoder, "G S");
    const bool from_shared = require_one_of(decoder, "G S");
    bulk.mode = !to_shared ? BULK_STORE : from_shared ? BULK_SHARE : BULK_LOAD;
    bulk.type = take_type(decoder, TYPE_U32);
    const slot to = take_run(decoder);
    const slot from = take_run(decoder);
    slot words[BULK_WORDS] = {to_shared ? to : from, to_shared ? to + 1 : SLOT_ZERO};
    bulk.a = !to_shared ? to : from_shared ? emit_run(decoder, (slot[]){from, SLOT_ZERO}, 2) : from;
    finish_bulk(decoder, bulk, words);
}

static void decode_plain_prefetch(struct decoder *decoder) {
    struct op bulk = start_bulk(decoder);
    bulk.a = take_run(decoder);
    finish_bulk(decoder, bulk, (slot[BULK_WORDS]){0});
}

static void decode_map_control(struct decoder *decoder) {
    const bool fetches = require_one_of(decoder, "IV IVALL PF") == 2;
    struct op control = {.code = OP_BULK, .mode = fetches ? BULK_FETCH_MAP : BULK_FORGET_MAP};
    control.a = next_is(decoder, FIELD_ADDRESS) ? take_run(decoder) : SLOT_ZERO;
    emit(decoder, control);
}

const struct mnemonic volta_bulk[] = {
    {"UTMALDG", decode_tensor_copy, WORK_BULK, .code = BULK_LOAD},
    {"UTMASTG", decode_tensor_copy, WORK_BULK, .code = BULK_STORE},
    {"UTMAREDG", decode_tensor_copy, WORK_BULK, .code = BULK_STORE},
    {"UTMAPF", decode_tensor_copy, WORK_BULK, BULK_PREFETCH, .inert = "L2"},
    {"UBLKCP", decode_plain_copy, .work = WORK_BULK},
    {"UBLKRED", decode_plain_copy, WORK_BULK, .inert = "RN"},
    {"UBLKPF", decode_plain_prefetch, WORK_BULK, BULK_PREFETCH, .inert = "L2"},
    {"UTMACCTL", decode_map_control, .work = WORK_BULK},
    {"UTMACMDFLUSH", NULL, .work = WORK_BULK_COMMIT},
    {0},
};
