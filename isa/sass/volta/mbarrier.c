// Barrier objects in shared memory (cuda::barrier), and the other ways to signal within a cluster.
// Ampere's code reads and writes an object's layout itself, which COMBINE_ARRIVE follows.
#include "isa/sass/volta/tables.h"

enum { COUNT_BITS = 20 };

// ---- Ampere

static struct op barrier_access(struct decoder *decoder, enum opcode code) {
    struct op access = {.code = (uint8_t)code, .type = TYPE_U64, .space = SPACE_SHARED, .bytes = 8};
    take_address(decoder, &access);
    return access;
}

void volta_decode_arrival(struct decoder *decoder) {
    slot token = next_is(decoder, FIELD_REGISTER) ? take_result(decoder) : SLOT_ZERO;
    struct op arrive = barrier_access(decoder, OP_ATOMIC);
    arrive.mode = COMBINE_ARRIVE;
    arrive.d = token;
    arrive.b = builder_literal64(decoder->builder, 1);
    if (!next_is(decoder, FIELD_NONE))
        take_source(decoder, TYPE_U32);
    if (take_modifier(decoder, "OPTOUT"))
        arrive.b = builder_literal64(decoder->builder, (UINT64_C(1) << 32) + 1);
    emit(decoder, arrive);
}

// ---- Hopper

static struct op start_action(struct decoder *decoder, enum mbarrier_action action) {
    struct op op = barrier_access(decoder, OP_MBARRIER);
    op.mode = (uint8_t)action;
    decoder->instruction->work = WORK_MBARRIER;
    return op;
}

// The low word holds 2^20 less the count, from bit 1. The high one is a token of the first phase.
void volta_decode_barrier_setup(struct decoder *decoder) {
    struct op initialise = start_action(decoder, MBARRIER_INITIALISE);
    struct op field = {.code = OP_EXTRACT, .type = TYPE_U32, .b = literal(decoder, 1)};
    field.a = take_source(decoder, TYPE_U64);
    field.c = literal(decoder, COUNT_BITS);
    initialise.c = next_word(field.a);
    initialise.b = emit_binary(decoder, OP_SUBTRACT, TYPE_U32, literal(decoder, 1U << COUNT_BITS),
                               emit_value(decoder, field));
    emit(decoder, initialise);
}

static void decode_exchange(struct decoder *decoder) {
    take_result(decoder);
    volta_decode_barrier_setup(decoder);
}

static void decode_phase_check(struct decoder *decoder) {
    slot has_ended = take_result_predicate(decoder);
    struct op check =
        start_action(decoder, take_modifier(decoder, "TRYWAIT") ? MBARRIER_WAIT : MBARRIER_TEST);
    check.q = has_ended;
    check.b = take_source(decoder, TYPE_U32);
    decoder->instruction->is_ordered = true;
    emit(decoder, check);
}

// A modifier says how many arrive (A) and how many bytes are expected (T): 0, 1 or the register's
// number (R); with X, that many have come. Only .RED, which returns nothing, reaches other blocks.
static void decode_signal(struct decoder *decoder) {
    enum { A1T0, ART0, A0T1, A0TR, A0TX, A1TR };
    const int counts = take_one_of(decoder, "A1T0 ART0 A0T1 A0TR A0TX", A1TR);
    slot token = take_result(decoder);
    struct op signal =
        start_action(decoder, take_modifier(decoder, "OPTOUT") ? MBARRIER_DROP : MBARRIER_ARRIVE);
    slot number = take_source(decoder, TYPE_U32);
    slot one = literal(decoder, 1);
    signal.space = take_modifier(decoder, "RED") && counts != A0T1 ? SPACE_GENERIC : SPACE_SHARED;
    signal.d = next_word(token);
    signal.b = counts == ART0 ? number : counts == A1T0 || counts == A1TR ? one : SLOT_ZERO;
    signal.c = counts <= ART0   ? SLOT_ZERO
               : counts == A0T1 ? one
               : counts == A0TX ? emit_binary(decoder, OP_SUBTRACT, TYPE_U32, SLOT_ZERO, number)
                                : number;
    emit(decoder, signal);
}

static void decode_barrier_object(struct decoder *decoder) {
    enum { INITIALISE, CHECK_PHASE, SIGNAL };
    int action = require_one_of(decoder, "EXCH PHASECHK ARRIVE CCTL");
    if (action == INITIALISE)
        decode_exchange(decoder);
    else if (action == CHECK_PHASE)
        decode_phase_check(decoder);
    else if (action == SIGNAL)
        decode_signal(decoder);
    else if (!take_modifier(decoder, "IVALL"))
        barrier_access(decoder, OP_TOUCH);
}

// .TRANSCNT brings the one byte that SYNCS.ARRIVE.A0T1 has announced.
static void decode_arrival_of_copies(struct decoder *decoder) {
    const bool is_byte = take_modifier(decoder, "TRANSCNT");
    if (decoder->sm_version >= SM_HOPPER) {
        struct op signal = start_action(decoder, MBARRIER_AFTER_COPIES);
        *(is_byte ? &signal.c : &signal.b) = literal(decoder, is_byte ? UINT32_MAX : 1);
        emit(decoder, signal);
        return;
    }
    warn(&builder_program(decoder->builder)->warnings,
         "a barrier object is timed as if it did not wait for the copies tied to it");
    if (!is_byte) {
        volta_decode_arrival(decoder);
        return;
    }
    decoder->instruction->work = WORK_NONE;
    barrier_access(decoder, OP_TOUCH);
}

// A pair of registers holds the data's address and the barrier object's.
static void decode_async_store(struct decoder *decoder) {
    struct op store = {.code = decoder->row->code, .space = SPACE_GENERIC};
    if (store.code == OP_ATOMIC) // in the order of enum combine
        store.mode = (uint8_t)require_one_of(decoder, "ADD MIN MAX AND OR XOR INC DEC");
    const int words_log2 = take_one_of(decoder, "32 64 128", -1);
    store.type = take_type(decoder, words_log2 > 0 ? TYPE_U64 : TYPE_U32);
    store.bytes = (uint8_t)(words_log2 < 0 ? type_bits(store.type) / 8 : 4U << words_log2);
    take_address(decoder, &store);
    const struct op signal = {.code = OP_MBARRIER,
                              .mode = MBARRIER_ARRIVE,
                              .space = SPACE_GENERIC,
                              .bytes = sizeof(uint64_t),
                              .a = next_word(store.a),
                              .c = literal(decoder, -(uint32_t)store.bytes)};
    slot address = builder_temporary(decoder->builder, 2);
    emit_move(decoder, address, store.a);
    emit_move(decoder, address + 1, literal(decoder, SHARED_WINDOW >> 32));
    store.a = address;
    store.flags = FLAG_WIDE_ADDRESS;
    store.b = take_bare_source(decoder, TYPE_U32);
    emit(decoder, store);
    emit(decoder, signal);
}

static void decode_cluster_barrier(struct decoder *decoder) {
    emit(decoder, (struct op){.code = OP_BARRIER, .mode = decoder->row->code});
}

const struct mnemonic volta_mbarrier[] = {
    {"SYNCS", decode_barrier_object, WORK_MBARRIER, .inert = "64 TRANS64 TMASK IV"},
    {"ARRIVES", decode_arrival_of_copies, WORK_REDUCTION, .inert = "LDGSTSBAR 64 ARVCNT"},
    {"STAS", decode_async_store, WORK_MBARRIER, .code = OP_STORE},
    {"REDAS", decode_async_store, WORK_MBARRIER, .code = OP_ATOMIC},
    {"UCGABAR_ARV", decode_cluster_barrier, WORK_CLUSTER_BARRIER, .code = BARRIER_CLUSTER_ARRIVE},
    {"UCGABAR_WAIT", decode_cluster_barrier, WORK_CLUSTER_BARRIER, .code = BARRIER_CLUSTER_WAIT},
    {0},
};
