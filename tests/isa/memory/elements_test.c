// Each host's loops over elements, against one element at a time.
#include "isa/base/arithmetic.h"
#include "isa/memory/element_codec.h"
#include "isa/memory/elements.h"

#include <criterion/criterion.h>
#include <string.h>
#include <zlib.h>

static void check_loops(const struct element_loops *loops, const struct fill *fill) {
    enum { FIRST = 77 };
    const struct element_type *type = fill->type;
    const size_t count = SUMMED_BYTES / type->size_bytes;
    static uint8_t expected[SUMMED_BYTES], found[SUMMED_BYTES];
    double expected_sums[SUMMED_PAGES] = {0}, sums[SUMMED_PAGES];
    for (size_t i = 0; i < count; i++) {
        const double step =
            fill->kind == FILL_IOTA
                ? (double)(FIRST + i)
                : (double)(scramble((fill->stream << 40) + FIRST + i) >> 11) * 0x1p-53;
        const uint64_t bits = element_bits(type, step * fill->scale + fill->base);
        memcpy(&expected[i * type->size_bytes], &bits, type->size_bytes);
        expected_sums[i * type->size_bytes / PAGE_BYTES] += value_of_element(*type, bits);
    }
    loops->generate(fill, FIRST, count / WARP_LANES, found);
    cr_assert_arr_eq(found, expected, sizeof found, "%s", type->name);
    loops->sum_pages(type, found, sums);
    cr_assert_arr_eq(sums, expected_sums, sizeof sums, "%s", type->name);
    cr_assert_eq(loops->continue_crc32(123, found), crc32_z(123, found, sizeof found));

    const uint64_t start = FIRST * type->size_bytes;
    uint64_t offset[WARP_LANES];
    uint32_t words[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        offset[lane] = (start + 4 + lane * 37) / 4 * 4;
    loops->generate_words(fill, offset, words);
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        cr_assert_arr_eq(&words[lane], &expected[offset[lane] - start], 4, "%s", type->name);
}

Test(elements, every_host_fills_and_sums_with_the_same_bits) {
    static const char *const names[] = {"i8",  "u8",  "i16", "u16",  "i32", "u32",
                                        "i64", "u64", "f16", "bf16", "f32", "f64"};
    static const struct fill fills[] = {
        {.kind = FILL_RAND, .stream = 3, .base = -100, .scale = 300},
        {.kind = FILL_RAND, .base = 0, .scale = 1e-4},
        {.kind = FILL_RAND, .base = 0, .scale = 0x1p64},
        {.kind = FILL_IOTA, .base = -5000, .scale = 2.5}};
    wt_error error;
    for (enum host host = 0; host <= best_host(); host++)
        for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(fills); i++) {
            struct fill fill = fills[i % COUNT_OF(fills)];
            fill.type = element_type_named(text_of(names[i / COUNT_OF(fills)]), &error);
            check_loops(ON_HOST(host, element_loops), &fill);
        }
}

Test(elements, a_checksum_is_the_same_on_any_number_of_threads) {
    enum { BYTES = 1500000 };
    wt_error error;
    struct memory *memory = memory_create(MAX_WRITTEN_BYTES, &error);
    struct fill fill = {
        .kind = FILL_RAND, .type = element_type_named(text_of("f64"), &error), .scale = 1};
    cr_assert(memory_add(memory, (struct allocation_info){.size_bytes = BYTES}, &fill, &error));
    static double values[BYTES / sizeof(double)];
    memory_read(memory, allocation_address(0), values, BYTES);
    double sum = 0;
    for (size_t first = 0; first < COUNT_OF(values); first += PAGE_BYTES / sizeof *values) {
        double page_sum = 0;
        for (size_t i = first; i < COUNT_OF(values) && i < first + PAGE_BYTES / sizeof *values; i++)
            page_sum += values[i];
        sum += page_sum;
    }
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        const struct checksum checksum = memory_checksum(memory, 0, threads);
        cr_expect_eq(checksum.sum, sum);
        cr_expect_eq(checksum.crc32, crc32_z(0, (const uint8_t *)values, BYTES));
    }
    memory_free(memory);
}

Test(elements, an_integer_far_out_of_range_has_the_same_bits_on_every_host) {
    const struct element_type *type = element_type_named(text_of("i64"), &(wt_error){0});
    cr_assert_eq(element_bits(type, -0x1p63), UINT64_C(1) << 63);
    cr_assert_eq(element_bits(type, -1e19), UINT64_MAX);
    cr_assert_eq(element_bits(type, 1e20), UINT64_MAX);
}
