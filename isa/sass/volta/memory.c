// Loads, stores, atomics and fences. A row's `code` is the space it reaches.
#include "isa/sass/link.h"
#include "isa/sass/volta/tables.h"

// Eviction priorities and L2 prefetch sizes.
#define HINTS "EF EL EN LU EU NA EFL2 ELL2 ENL2 LTC64B LTC128B LTC256B PRIVATE"

// Ways for the top half of an index to choose the bank. Addresses here always carry it so.
#define BANK_INDEXING "IL IS ISL"

// Volta and Turing write a scope on every access, but it binds only a .STRONG one.
static void take_ordering(struct decoder *decoder) {
    struct instruction *instruction = decoder->instruction;
    bool is_strong = take_one_of(decoder, "STRONG MMIO", -1) >= 0;
    bool leaves_sm = take_one_of(decoder, "GPU SYS", -1) >= 0;
    take_one_of(decoder, "CTA SM", -1);
    if (take_modifier(decoder, "CONSTANT"))
        instruction->cache_hint = CACHE_READ_ONLY;
    if ((is_strong && leaves_sm) || take_modifier(decoder, "BYPASS"))
        instruction->cache_hint = CACHE_BYPASS_L1;
    instruction->is_ordered = is_strong && instruction->work == WORK_LOAD;
}

static struct op start_access(struct decoder *decoder, enum opcode code) {
    struct op access = {.code = (uint8_t)code, .space = decoder->row->code};
    access.flags = take_modifier(decoder, "E") ? FLAG_WIDE_ADDRESS : 0;
    take_ordering(decoder);
    return access;
}

static void take_size(struct decoder *decoder, struct op *access) {
    int words_log2 = take_one_of(decoder, "32 64 128 256", -1);
    access->type = words_log2 < 0 ? take_type(decoder, TYPE_U32) : TYPE_U32;
    access->bytes = (uint8_t)(words_log2 < 0 ? type_bits(access->type) / 8 : 4U << words_log2);
}

// The data of a 256-bit access lie in two groups of four registers.
enum { GROUP_WORDS = 4, TWO_GROUPS_BYTES = 32 };

static slot next_of_group(slot groups[2], unsigned word) {
    slot next = groups[word / GROUP_WORDS];
    groups[word / GROUP_WORDS] = next_word(next);
    return next;
}

// The high group is named first. A last operand has a bit for each word that is wanted, and those
// of a group close up.
static void finish_load_of_groups(struct decoder *decoder, struct op load) {
    slot groups[2];
    groups[1] = take_result(decoder);
    groups[0] = take_result(decoder);
    take_address(decoder, &load);
    uint32_t wanted = next_is(decoder, FIELD_INTEGER) ? take_integer(decoder) : UINT8_MAX;
    load.d = builder_temporary(decoder->builder, 2 * GROUP_WORDS);
    emit(decoder, load);
    for (unsigned word = 0; word < 2 * GROUP_WORDS; word++)
        if (wanted >> word & 1)
            emit_move(decoder, next_of_group(groups, word), load.d + word);
}

static slot take_groups(struct decoder *decoder) {
    slot groups[2];
    groups[0] = take_bare_source(decoder, TYPE_U32);
    groups[1] = take_bare_source(decoder, TYPE_U32);
    slot data = builder_temporary(decoder->builder, 2 * GROUP_WORDS);
    for (unsigned word = 0; word < 2 * GROUP_WORDS; word++)
        emit_move(decoder, data + word, next_of_group(groups, word));
    return data;
}

static void decode_load(struct decoder *decoder) {
    struct op load = start_access(decoder, OP_LOAD);
    take_size(decoder, &load);
    if (load.bytes == TWO_GROUPS_BYTES) {
        finish_load_of_groups(decoder, load);
        return;
    }
    load.d = take_result(decoder);
    take_address(decoder, &load);
    emit(decoder, load);
}

// At a fixed address this is a move from a constant operand, which is quicker to run.
static void decode_constant_load(struct decoder *decoder) {
    struct field *address = peek_field(decoder, 1);
    if (volta_is_indexed_driver_word(decoder, address))
        address->number = address->uniform_number = SASS_RZ;
    if (address->number != SASS_RZ || address->uniform_number != SASS_RZ) {
        decode_load(decoder);
        return;
    }
    struct op move = {.code = OP_MOVE};
    take_size(decoder, &move);
    move.d = take_result(decoder);
    move.a = take_bare_source(decoder, TYPE_U32);
    if (decoder->instruction->work == WORK_LOAD) {
        decoder->instruction->space = SPACE_CONSTANT;
        decoder->instruction->access_bytes = move.bytes;
    }
    bool is_quad = move.bytes == 2 * sizeof(uint64_t) && slot_kind(move.a) == KIND_CONSTANT;
    if ((move.bytes > sizeof(uint64_t) && !is_quad) || !decoder->instruction->reads_constant)
        decoder_fail(decoder, "%s loads up to 128 bits from a constant bank", decoder->row->name);
    if (move.bytes < sizeof(uint32_t))
        move.a = emit_extract(decoder, move.a, move.type, 0);
    move.type = move.bytes >= sizeof(uint64_t) ? TYPE_U64 : TYPE_U32;
    move.bytes = 0;
    emit(decoder, move);
    if (is_quad && move.d != SLOT_ZERO)
        emit(decoder,
             (struct op){.code = OP_MOVE, .type = TYPE_U64, .d = move.d + 2, .a = move.a + 2});
}

static void decode_store(struct decoder *decoder) {
    if (decoder->sm_version >= SM_BLACKWELL &&
        link_is_barrier_setup(decoder->link, decoder->line->offset_bytes) &&
        take_modifier(decoder, "64")) {
        volta_decode_barrier_setup(decoder);
        return;
    }
    struct op store = start_access(decoder, OP_STORE);
    take_size(decoder, &store);
    take_address(decoder, &store);
    store.b = store.bytes == TWO_GROUPS_BYTES ? take_groups(decoder)
                                              : take_bare_source(decoder, TYPE_U32);
    emit(decoder, store);
}

static void take_atomic_type(struct decoder *decoder, struct op *atomic) {
    static const struct {
        const char *name;
        uint8_t type, bytes;
    } vectors[] = {
        {"32", TYPE_U32, 4},       {"64", TYPE_U64, 8},        {"128", TYPE_U64, 16},
        {"F32x2", TYPE_F32, 8},    {"F32x4", TYPE_F32, 16},    {"F16x4", TYPE_F16X2, 8},
        {"F16x8", TYPE_F16X2, 16}, {"BF16x4", TYPE_BF16X2, 8}, {"BF16x8", TYPE_BF16X2, 16},
    };
    atomic->type = take_type(decoder, TYPE_U32);
    atomic->bytes = (uint8_t)(type_bits(atomic->type) / 8);
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        if (take_modifier(decoder, vectors[i].name)) {
            atomic->type = vectors[i].type;
            atomic->bytes = vectors[i].bytes;
        }
    }
    atomic->rounding = take_rounding(decoder);
    atomic->flags |= take_float_flags(decoder);
}

static uint8_t atomic_kind_of(const struct op *atomic) {
    if (atomic->mode == COMBINE_EXCHANGE || atomic->mode == COMBINE_COMPARE_SWAP)
        return ATOMIC_EXCHANGE;
    return type_is_float(atomic->type) ? ATOMIC_FLOAT : ATOMIC_INTEGER;
}

// Holds in the lowest of the enabled lanes whose `address` is in each bank.
static slot is_first_in_bank(struct decoder *decoder, slot address) {
    enum { BANK_BITS = 0x7c };
    slot bank = emit_binary(decoder, OP_AND, TYPE_U32, address, literal(decoder, BANK_BITS));
    return emit_is_first_with(decoder, bank);
}

// Gives whether it stored. With .SPIN it is in a loop, so shared memory tries one lane a bank and
// fails the rest at once.
static slot compare_and_store(struct decoder *decoder, struct op atomic, bool spins) {
    const bool is_thinned = spins && atomic.space == SPACE_SHARED && decoder->guard == SLOT_TRUE;
    slot is_tried = is_thinned ? is_first_in_bank(decoder, atomic.a) : SLOT_TRUE;
    slot old = emit_value(decoder, atomic);
    struct op *attempt = builder_last_op(decoder->builder);
    if (is_thinned && attempt)
        attempt->guard = is_tried;
    slot is_same = emit_compare(decoder, atomic.type, old, COMPARE_EQUAL, atomic.b);
    return is_thinned ? emit_logic(decoder, TABLE_A & TABLE_B, is_same, is_tried, SLOT_FALSE)
                      : is_same;
}

// A leading predicate tells whether the space could do the operation; here all can. .CAST is
// compare-and-store, whose result is 1 if it stored; Blackwell may give just the predicate for
// that. .POPC.INC adds 1 for each lane.
static void decode_atomic(struct decoder *decoder) {
    if (take_modifier(decoder, "ARRIVE") && take_modifier(decoder, "64")) {
        volta_decode_arrival(decoder);
        return;
    }
    struct op atomic = start_access(decoder, OP_ATOMIC);
    bool counts_lanes = take_modifier(decoder, "POPC") && take_modifier(decoder, "INC");
    bool reports_success = take_modifier(decoder, "CAST");
    if (reports_success)
        atomic.mode = COMBINE_COMPARE_SWAP;
    else if (!counts_lanes) // in the order of enum combine
        atomic.mode = (uint8_t)require_one_of(decoder, "ADD MIN MAX AND OR XOR INC DEC EXCH CAS");
    take_atomic_type(decoder, &atomic);
    decoder->instruction->atomic_kind = counts_lanes      ? ATOMIC_COUNT_LANES
                                        : reports_success ? ATOMIC_COMPARE_STORE
                                                          : atomic_kind_of(&atomic);

    slot is_done = maybe_result_predicate(decoder);
    atomic.d = next_is(decoder, FIELD_REGISTER) ? take_result(decoder) : SLOT_ZERO;
    take_address(decoder, &atomic);
    atomic.b = counts_lanes ? literal(decoder, 1) : take_bare_source(decoder, TYPE_U32);
    if (atomic.mode == COMBINE_COMPARE_SWAP)
        atomic.c = take_bare_source(decoder, TYPE_U32);
    bool reports_in_predicate = reports_success &&
                                decoder->statement.fields[0].kind == FIELD_PREDICATE &&
                                decoder->statement.fields[1].kind == FIELD_ADDRESS;
    if (!reports_in_predicate)
        emit_set(decoder, is_done, SLOT_TRUE);
    if (!reports_success) {
        emit(decoder, atomic);
        return;
    }
    slot has_stored = compare_and_store(decoder, atomic, take_modifier(decoder, "SPIN"));
    if (reports_in_predicate) {
        emit_set(decoder, is_done, has_stored);
        return;
    }
    slot one = builder_literal64(decoder->builder, 1);
    emit(decoder,
         (struct op){
             .code = OP_SELECT, .type = atomic.type, .d = atomic.d, .p = has_stored, .a = one});
}

static struct op start_matrix_access(struct decoder *decoder, enum opcode code) {
    struct op access = {.code = (uint8_t)code, .space = SPACE_SHARED, .bytes = 16};
    require_one_of(decoder, "16");
    access.flags = require_one_of(decoder, "M88 MT88") ? FLAG_TRANSPOSE : 0;
    access.mode = (uint8_t)(1U << take_one_of(decoder, "1 2 4", 0));
    return access;
}

static void decode_matrix_load(struct decoder *decoder) {
    struct op load = start_matrix_access(decoder, OP_LOAD_MATRIX);
    load.d = take_result(decoder);
    take_address(decoder, &load);
    emit(decoder, load);
}

static void decode_matrix_store(struct decoder *decoder) {
    struct op store = start_matrix_access(decoder, OP_STORE_MATRIX);
    take_address(decoder, &store);
    store.b = take_bare_source(decoder, TYPE_U32);
    emit(decoder, store);
}

// Lanes where the last predicate fails write zeros. With .ZFILL, the low bits of the global address
// say how many bytes at the end are zeros.
static void decode_async_copy(struct decoder *decoder) {
    struct op copy = start_access(decoder, OP_COPY);
    struct op destination = {0};
    take_size(decoder, &copy);
    take_address(decoder, &destination);
    copy.b = emit_binary(decoder, OP_ADD, TYPE_U32, destination.a,
                         literal(decoder, destination.immediate));
    take_address(decoder, &copy);
    copy.c = literal(decoder, copy.bytes);
    if (take_modifier(decoder, "ZFILL")) {
        slot offset = builder_literal64(decoder->builder, (uint64_t)(int32_t)copy.immediate);
        slot address = emit_binary(decoder, OP_ADD, TYPE_U64, copy.a, offset);
        slot low_bits = builder_literal64(decoder->builder, copy.bytes - 1U);
        slot zeros = emit_binary(decoder, OP_AND, TYPE_U64, address, low_bits);
        copy.a = emit_binary(decoder, OP_XOR, TYPE_U64, address, zeros);
        copy.c = emit_binary(decoder, OP_SUBTRACT, TYPE_U32, copy.c, zeros);
        copy.immediate = 0;
    }
    if (next_is(decoder, FIELD_PREDICATE))
        copy.c = emit_select(decoder, take_predicate(decoder), copy.c, SLOT_ZERO);
    emit(decoder, copy);
}

// DEPBAR.LE SB0, 0x1, {2,3}: the scoreboards in braces must drain wholly.
static void decode_wait(struct decoder *decoder) {
    enum { HARDWARE_SCOREBOARDS = 6 };
    struct instruction *instruction = decoder->instruction;
    instruction->drain_scoreboard = NO_SCOREBOARD;
    if (take_modifier(decoder, "LE")) {
        instruction->drain_scoreboard = take_numbered(decoder, "SB", HARDWARE_SCOREBOARDS);
        instruction->drain_to = (uint8_t)take_integer(decoder);
    }
    if (next_is(decoder, FIELD_SET))
        instruction->wait_mask = (uint16_t)take_field(decoder, FIELD_SET)->integer;
}

static void decode_fence(struct decoder *decoder) {
    if (take_modifier(decoder, "CTA"))
        decoder->instruction->work = WORK_BLOCK_FENCE;
}

// Only emptying L1 and prefetching are timed; the other forms act on single lines.
static void decode_cache_control(struct decoder *decoder) {
    enum { LAST_PREFETCH = 2 };
    if (take_one_of(decoder, "IVALL IVALLP WBALL WBALLP", -1) >= 0)
        return;
    decoder->instruction->work = WORK_NONE;
    int action = require_one_of(decoder, "PF1 PF2 PML2 IV WB RS RML2 DML2");
    struct op touch = start_access(decoder, OP_TOUCH);
    take_address(decoder, &touch);
    if (action > LAST_PREFETCH)
        return;
    decoder->instruction->work = WORK_LOAD;
    decoder->instruction->cache_hint = action == 0 ? CACHE_ALL : CACHE_BYPASS_L1;
    touch.bytes = 1;
    emit(decoder, touch);
}

static slot emit_is_within(struct decoder *decoder, slot address, uint64_t window) {
    return emit_compare(decoder, TYPE_U32, next_word(address), COMPARE_EQUAL,
                        literal(decoder, (uint32_t)(window >> 32)));
}

// Does a generic address lie in a space? .D is the shared memory of the whole cluster.
static void decode_query_space(struct decoder *decoder) {
    static const uint64_t windows[] = {0, LOCAL_WINDOW, SHARED_WINDOW, SHARED_WINDOW};
    enum { OWN_SHARED = 2 };
    const int space = require_one_of(decoder, "G L S D");
    uint64_t window = windows[space];
    struct op query = start_access(decoder, OP_TOUCH);
    slot result_predicate = maybe_result_predicate(decoder);
    slot result = take_result(decoder);
    take_address(decoder, &query);
    slot is_inside = window
                         ? emit_is_within(decoder, query.a, window)
                         : emit_logic(decoder, (uint8_t) ~(TABLE_A | TABLE_B),
                                      emit_is_within(decoder, query.a, LOCAL_WINDOW),
                                      emit_is_within(decoder, query.a, SHARED_WINDOW), SLOT_FALSE);
    if (space == OWN_SHARED && decoder->sm_version >= SM_HOPPER) {
        slot rank =
            emit_value(decoder, (struct op){.code = OP_SPECIAL, .mode = SPECIAL_CLUSTER_RANK});
        slot is_own = emit_compare(decoder, TYPE_U32, emit_extract(decoder, query.a, TYPE_U8, 3),
                                   COMPARE_EQUAL, rank);
        is_inside = emit_logic(decoder, TABLE_A & TABLE_B, is_inside, is_own, SLOT_FALSE);
    }
    emit_set(decoder, result_predicate, is_inside);
    emit_move(decoder, result, emit_select(decoder, is_inside, literal(decoder, 1), SLOT_ZERO));
}

const struct mnemonic volta_memory[] = {
    {"LDG", decode_load, WORK_LOAD, SPACE_GLOBAL, .inert = "U " HINTS},
    {"LDS", decode_load, WORK_LOAD, SPACE_SHARED, .inert = "U"},
    {"LDL", decode_load, WORK_LOAD, SPACE_LOCAL, .inert = HINTS},
    {"LD", decode_load, WORK_LOAD, SPACE_GENERIC, .inert = HINTS},
    {"LDC", decode_constant_load, WORK_LOAD, SPACE_CONSTANT, .inert = BANK_INDEXING},
    {"ULDC", decode_constant_load, WORK_UNIFORM, .code = SPACE_CONSTANT},
    {"LDCU", decode_constant_load, WORK_UNIFORM, .code = SPACE_CONSTANT},
    {"STG", decode_store, WORK_STORE, SPACE_GLOBAL, .inert = HINTS},
    {"STS", decode_store, WORK_STORE, .code = SPACE_SHARED},
    {"STL", decode_store, WORK_STORE, SPACE_LOCAL, .inert = HINTS},
    {"ST", decode_store, WORK_STORE, SPACE_GENERIC, .inert = HINTS},
    {"ATOMG", decode_atomic, WORK_ATOMIC, SPACE_GLOBAL, .inert = HINTS},
    {"ATOMS", decode_atomic, WORK_ATOMIC, SPACE_SHARED, .inert = "SPIN"},
    {"ATOM", decode_atomic, WORK_ATOMIC, SPACE_GENERIC, .inert = "SPIN " HINTS},
    {"REDG", decode_atomic, WORK_REDUCTION, SPACE_GLOBAL, .inert = HINTS},
    {"RED", decode_atomic, WORK_REDUCTION, SPACE_GENERIC, .inert = HINTS},
    {"LDSM", decode_matrix_load, .work = WORK_LOAD},
    {"STSM", decode_matrix_store, .work = WORK_STORE},
    {"LDGSTS", decode_async_copy, WORK_ASYNC_COPY, SPACE_GLOBAL, .inert = HINTS},
    {"LDGDEPBAR", NULL, .work = WORK_ASYNC_COMMIT},
    {"DEPBAR", decode_wait, .work = WORK_WAIT},
    {"MEMBAR", decode_fence, WORK_FENCE, .inert = "SC ALL SM GPU SYS VC"},
    {"FENCE", NULL, WORK_PROXY_FENCE, .inert = "VIEW ASYNC S G"},
    {"ERRBAR", NULL, .work = WORK_NONE},
    {"CGAERRBAR", NULL, .work = WORK_NONE},
    {"CCTL", decode_cache_control, WORK_INVALIDATE, .code = SPACE_GLOBAL},
    {"CCTLL", decode_cache_control, WORK_INVALIDATE, .code = SPACE_LOCAL},
    {"QSPC", decode_query_space, .work = WORK_SHUFFLE},
    {0},
};
