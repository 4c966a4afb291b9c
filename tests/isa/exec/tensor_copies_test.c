// Tensor maps and the copies that they describe, against what an H100 and its driver did.
#include "isa/exec/state.h"
#include "isa/memory/box.h"
#include "isa/module/module.h"
#include "tests/support/started.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER SOURCE_DIR "/validation/microbench/hopper/"

// As in tensor_copies.cu.
enum { LOAD, IM2COL_LOAD = 4, IM2COL_STORE, ENCODE_ONLY };
enum { KIND, TYPE, RANK, INTERLEAVE, SWIZZLE, PROMOTION, FILL, SIZES, STRIDES = 12, BOX = 17 };
enum { STEPS = 22, START = 27, LOWER = 32, UPPER = 35, OFFSETS = 38, TILE_AT = 41, NUMBERS };
enum { MAP_WORDS = 32, SHARED_BYTES = 16384, GLOBAL_BYTES = 1 << 17, EXPECTED_BYTES = 65536 };
enum {
    ILLEGAL_INSTRUCTION = 715,
    MISALIGNED_ADDRESS = 716,
    BYTES_SHIFT = 21,
    BYTES_MASK = 0xfffff
};

struct measured {
    unsigned line;
    long long numbers[NUMBERS];
    bool is_refused;
    uint32_t words[MAP_WORDS]; // without the address
    long error;
    uint64_t barrier;
    uint32_t hash;
};

static bool read_case(struct lines *lines, struct measured *measured) {
    if (!lines_next(lines))
        return false;
    char *at = (char *)lines->line.at;
    *measured = (struct measured){.line = lines->number};
    for (size_t i = 0; i < NUMBERS; i++)
        measured->numbers[i] = strtoll(at, &at, 10);
    measured->is_refused = strtol(strchr(at, '=') + 1, &at, 10) != 0;
    for (size_t i = 2; i < MAP_WORDS; i++)
        measured->words[i] = (uint32_t)strtoul(at, &at, 16);
    measured->error = strtol(strchr(at, '=') + 1, &at, 10);
    measured->barrier = strtoull(at, &at, 16);
    measured->hash = (uint32_t)strtoul(at, &at, 16);
    return true;
}

static struct tensor_map map_of(const long long *v) {
    static const uint32_t elements[] = {0,
                                        1,
                                        2,
                                        3,
                                        4,
                                        5,
                                        MAP_F16,
                                        MAP_F32,
                                        MAP_F64,
                                        MAP_BF16,
                                        MAP_F32_FLUSHED,
                                        MAP_TF32,
                                        MAP_TF32_FLUSHED};
    struct tensor_map map = {.pointer = (uint64_t)v[STRIDES],
                             .rank = (uint32_t)v[RANK],
                             .element = elements[v[TYPE]],
                             .interleave = (uint32_t)v[INTERLEAVE],
                             .swizzle = (uint32_t)v[SWIZZLE],
                             .promotion = (uint32_t)v[PROMOTION],
                             .fills_nan = v[FILL],
                             .is_im2col = v[KIND] == IM2COL_LOAD || v[KIND] == IM2COL_STORE};
    for (size_t axis = 0; axis < MAX_RANK; axis++) {
        map.sizes[axis] = (uint64_t)v[SIZES + axis];
        map.stride_bytes[axis] = (uint64_t)v[STRIDES + axis];
        map.box[axis] = (uint32_t)v[BOX + axis];
        map.steps[axis] = (uint32_t)v[STEPS + axis];
    }
    for (size_t axis = 0; axis < MAX_IMAGE_AXES; axis++) {
        map.lower[axis] = (int32_t)v[LOWER + axis];
        map.upper[axis] = (int32_t)v[UPPER + axis];
    }
    return map;
}

static struct string load(const char *path) {
    struct string text = {0};
    wt_error error = {0};
    cr_assert(text_load(path, 16 * MIB, &text, &error), "%s", error.message);
    return text;
}

Test(tensor_copies, a_map_has_the_drivers_bytes_and_a_load_counts_the_cards) {
    struct string table = load(FOLDER "tensor_copies.h100.txt");
    struct lines lines = {.rest = text_of(table.bytes)};
    for (struct measured measured; read_case(&lines, &measured);) {
        const struct box box = {.map = map_of(measured.numbers)};
        uint8_t bytes[TENSOR_MAP_BYTES];
        wt_error error;
        const bool is_made = tensor_map_encode(&box.map, bytes, &error);
        cr_expect_eq(is_made, !measured.is_refused, "line %u", measured.line);
        cr_expect(!is_made || memcmp(bytes + 8, measured.words + 2, sizeof bytes - 8) == 0,
                  "line %u", measured.line);
        if (measured.numbers[KIND] % IM2COL_LOAD == LOAD && !measured.error && !box.map.interleave)
            cr_expect_eq(((measured.barrier >> BYTES_SHIFT) + EXPECTED_BYTES) & BYTES_MASK,
                         box_row_count(&box) * box_row_bytes(&box), "line %u", measured.line);
    }
    cr_expect_gt(lines.number, 80);
    string_free(&table);
}

static uint32_t add_to_hash(uint32_t hash, const struct memory *memory, size_t allocation,
                            size_t bytes) {
    static uint16_t cells[GLOBAL_BYTES / 2];
    memory_read(memory, allocation_address(allocation), cells, bytes);
    for (size_t i = 0; i < bytes / 2; i++)
        hash = (hash ^ cells[i]) * 16777619;
    return hash;
}

static void check_copy(const struct program *program, const struct measured *measured) {
    const long long *v = measured->numbers;
    struct arena arena = {0};
    const char *map = "{u16[65536]=iota(0,1)";
    for (size_t i = 2; i < MAP_WORDS; i++)
        map = arena_printf(&arena, "%s;u32:%u", map, measured->words[i]);
    const struct launch_specs specs = ARGUMENT_SPECS(
        arena_printf(&arena, "%s}", map), "u16[8196]", arena_printf(&arena, "i32:%lld", v[KIND]),
        arena_printf(&arena, "i32:%lld", v[RANK]),
        arena_printf(&arena,
                     "{i32:%lld;i32:%lld;i32:%lld;i32:%lld;i32:%lld;u16:%lld;u16:%lld;u16:%lld}",
                     v[START], v[START + 1], v[START + 2], v[START + 3], v[START + 4], v[OFFSETS],
                     v[OFFSETS + 1], v[OFFSETS + 2]),
        arena_printf(&arena, "i32:%lld", v[TILE_AT]));
    const struct launch_setup setup = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .slice = SLICE_EVERYTHING};
    wt_error error = {0};
    struct started started = start_launch(program, &setup, specs, &error);
    cr_assert_not_null(started.execution, "%s", error.message);
    run_blocks(&started, 1, &error);
    const enum fault_kind fault = v[INTERLEAVE] ? FAULT_UNSUPPORTED
                                  : measured->error == ILLEGAL_INSTRUCTION
                                      ? FAULT_ILLEGAL_INSTRUCTION
                                  : measured->error == MISALIGNED_ADDRESS ? FAULT_MISALIGNED
                                                                          : FAULT_NONE;
    cr_expect_eq(started.execution->fault, fault, "line %u: %s", measured->line, error.message);
    const uint32_t hash = add_to_hash(2166136261, started.memory, 0, GLOBAL_BYTES);
    cr_expect(fault || add_to_hash(hash, started.memory, 1, SHARED_BYTES) == measured->hash,
              "line %u", measured->line);
    started_free(&started);
    arena_free(&arena);
}

static void check_copies(const char *path) {
    struct string code = load(path);
    struct string table = load(FOLDER "tensor_copies.h100.txt");
    wt_error error = {0};
    struct module *module = module_parse(code.bytes, code.length, path, &error);
    struct program *program =
        module ? module_decode(module, 0, &(struct decode_target){.sm_version = 90}, &error) : NULL;
    cr_assert_not_null(program, "%s", error.message);
    struct lines lines = {.rest = text_of(table.bytes)};
    for (struct measured measured; read_case(&lines, &measured);)
        if (measured.numbers[KIND] != ENCODE_ONLY &&
            measured.numbers[STRIDES] == 0) // a SPEC has no offset
            check_copy(program, &measured);
    program_free(program);
    module_free(module);
    string_free(&table);
    string_free(&code);
}

Test(tensor_copies, sass_moves_what_the_card_does) {
    check_copies(FOLDER "compiled/tensor_copies.sass.gz");
}

Test(tensor_copies, lowered_ptx_moves_what_the_card_does) {
    check_copies(FOLDER "compiled/tensor_copies.ptx.gz");
}
