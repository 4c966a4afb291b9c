// Memory instructions before Volta. A row's `code` is the space it reaches.
#include "isa/sass/prevolta/prevolta.h"

// What LDSLK read, kept for STSCUL in a pair of registers that no instruction can name.
#define LOCKED_VALUE REGISTER(256)

// Eviction policies, and forms of one access that the model does not tell apart.
#define HINTS "CS LU WB WT U"

static const struct {
    const char *name;
    enum cache_hint hint;
    bool is_volatile;
} cache_operators[] = {
    {"CA", CACHE_ALL, false},
    {"CI", CACHE_READ_ONLY, false},
    {"CG", CACHE_BYPASS_L1, false},
    {"CV", CACHE_BYPASS_L1, true},
};

static void decode_access(struct decoder *decoder) {
    struct instruction *instruction = decoder->instruction;
    decode_as(decoder, instruction->work == WORK_LOAD ? "LD" : "ST");
    // On Maxwell a predicate says whether a generic address is shared, which the address shows too.
    maybe_predicate(decoder, SLOT_TRUE);
    for (size_t i = 0; i < COUNT_OF(cache_operators); i++) {
        if (take_modifier(decoder, cache_operators[i].name)) {
            instruction->cache_hint = (uint8_t)cache_operators[i].hint;
            instruction->is_ordered = cache_operators[i].is_volatile;
        }
    }
}

// Kepler's LDG goes through the texture unit; its plain global loads are generic ones.
static void decode_ldg(struct decoder *decoder) {
    decode_access(decoder);
    if (decoder->sm_version >= SM_MAXWELL)
        return;
    take_one_of(decoder, "T P", 0);
    decoder->instruction->cache_hint = CACHE_READ_ONLY;
    decoder->instruction->write_scoreboard = TEXTURE_SCOREBOARD;
}

static void decode_texdepbar(struct decoder *decoder) {
    decoder->instruction->drain_scoreboard = TEXTURE_SCOREBOARD;
    decoder->instruction->drain_to = (uint8_t)take_integer(decoder);
}

static void decode_atomic(struct decoder *decoder) {
    decode_as(decoder, "ATOM");
}

static struct op start_locked_access(struct decoder *decoder, enum opcode code) {
    const bool is_wide = take_modifier(decoder, "64");
    return (struct op){.code = (uint8_t)code,
                       .space = SPACE_SHARED,
                       .type = is_wide ? TYPE_U64 : TYPE_U32,
                       .bytes = is_wide ? sizeof(uint64_t) : sizeof(uint32_t)};
}

// Kepler's shared atomics are a loop: load and try to lock, compute, store and unlock. Among the
// lanes of a warp that want one address, the lowest gets the lock.
static void decode_load_and_lock(struct decoder *decoder) {
    struct op load = start_locked_access(decoder, OP_LOAD);
    slot has_lock = take_result_predicate(decoder);
    slot result = take_result(decoder);
    take_address(decoder, &load);
    emit_set(decoder, has_lock, emit_is_first_with(decoder, load.a));
    load.d = LOCKED_VALUE;
    emit(decoder, load);
    emit(decoder, (struct op){.code = OP_MOVE, .type = load.type, .d = result, .a = LOCKED_VALUE});
}

// Between warps, a compare-and-swap stands in for the lock: the warp that would have been refused
// it fails here instead, and goes round the loop again just the same.
static void decode_store_and_unlock(struct decoder *decoder) {
    struct op swap = start_locked_access(decoder, OP_ATOMIC);
    slot has_stored = take_result_predicate(decoder);
    take_address(decoder, &swap);
    swap.mode = COMBINE_COMPARE_SWAP;
    swap.b = LOCKED_VALUE;
    swap.c = take_bare_source(decoder, TYPE_U32);
    slot found = emit_value(decoder, swap);
    emit_set(decoder, has_stored,
             emit_compare(decoder, swap.type, found, COMPARE_EQUAL, LOCKED_VALUE));
}

static void decode_fence(struct decoder *decoder) {
    decode_as(decoder, "MEMBAR");
}

// Kepler lists an address even where the whole cache is meant.
static void decode_cache_control(struct decoder *decoder) {
    decode_as(decoder, "CCTL");
    if (next_is(decoder, FIELD_ADDRESS))
        take_field(decoder, FIELD_ADDRESS);
}

const struct mnemonic prevolta_memory[] = {
    {"LDG", decode_ldg, WORK_LOAD, SPACE_GLOBAL, 0, HINTS},
    {"LDS", decode_access, WORK_LOAD, SPACE_SHARED, 0, HINTS},
    {"LDL", decode_access, WORK_LOAD, SPACE_LOCAL, 0, HINTS},
    {"LD", decode_access, WORK_LOAD, SPACE_GENERIC, 0, HINTS},
    {"STG", decode_access, WORK_STORE, SPACE_GLOBAL, 0, HINTS},
    {"STL", decode_access, WORK_STORE, SPACE_LOCAL, 0, HINTS},
    {"ST", decode_access, WORK_STORE, SPACE_GENERIC, 0, HINTS},
    {"ATOM", decode_atomic, WORK_ATOMIC, SPACE_GLOBAL, 0, NULL},
    {"RED", decode_atomic, WORK_REDUCTION, SPACE_GLOBAL, 0, NULL},
    {"LDSLK", decode_load_and_lock, WORK_LOAD, 0, 0, NULL},
    {"STSCUL", decode_store_and_unlock, WORK_STORE, 0, 0, NULL},
    {"TEXDEPBAR", decode_texdepbar, WORK_WAIT, 0, 0, NULL},
    {"MEMBAR", decode_fence, WORK_FENCE, 0, 0, "GL SYS VC IVALLD IVALLT IVALLTD"},
    {"CCTL", decode_cache_control, WORK_INVALIDATE, SPACE_GLOBAL, 0, NULL},
    {0},
};
