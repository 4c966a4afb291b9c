#include "isa/memory/element.h"
#include "isa/memory/element_codec.h"
#include "tests/isa/memory/fixture.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

TestSuite(memory, .init = memory_set_up, .fini = memory_tear_down);

Test(memory, every_short_float_survives_a_round_trip) {
    const char *const names[] = {"f16", "bf16"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct element_type *type = element_type_named(text_of(names[i]), &fixture.error);
        unsigned changed = 0;
        for (uint64_t bits = 0; bits <= UINT16_MAX; bits++)
            changed += element_bits(type, value_of_element(*type, bits)) != bits;
        // Only the NaNs, which all become 0x7fff.
        cr_expect_eq(changed, 2 * ((1U << type->fraction_bits) - 1) - 1);
    }
}

Test(memory, rand_is_splitmix_of_position_and_index) {
    const uint64_t bits = bits_at(bind_spec("f64[1]=rand(0,1)", 1, 8), 8);
    cr_assert_arr_eq(&bits, &(double){0.09849682405779547}, sizeof bits);
    cr_assert_eq(sum_at(bind_spec("i32[1]=rand(-100,0)", 1, 8)), -91);
}

Test(memory, a_cycle_visits_every_node_once) {
    for (unsigned nodes = 1; nodes < 70; nodes++) {
        char spec[32];
        snprintf(spec, sizeof spec, "u64[%u]=cycle(8)", 8 * nodes);
        const uint64_t first = bind_spec(spec, 0, 8);
        unsigned steps = 1;
        for (uint64_t at = bits_at(first, 8); at != first && steps <= nodes; at = bits_at(at, 8))
            steps++;
        cr_assert_eq(steps, nodes);
    }
}

Test(memory, checksums_follow_the_type) {
    const struct checksum digits =
        memory_checksum(fixture.memory, allocation_of(bind_spec("u8[9]=iota(49,1)", 0, 8)), 1);
    cr_assert_eq(digits.crc32, 0xcbf43926); // the check value of "123456789"
    cr_assert_eq(digits.sum, 9 * 53);
    cr_assert_eq(sum_at(bind_spec("i16[3000]=-2", 0, 8)), -6000);
    cr_assert_eq(sum_at(bind_spec("f16[1000]=iota(0,0.5)", 0, 8)), 999 * 250);
}

Test(memory, a_gather_equals_plain_reads_before_and_after_a_write) {
    const char *const specs[] = {"f32[1e9]=rand(0,1)", "i32[1e9]=rand(-9,9)", "f64[5e8]=rand(0,1)",
                                 "u8[4e9]=iota(0,1)",  "f16[2e9]=3",          "u32[1e9]"};
    for (unsigned round = 0; round < 2 * COUNT_OF(specs); round++) {
        const uint64_t base = bind_spec(specs[round / 2], 0, 8);
        if (round % 2)
            *memory_writable(fixture.memory, base, 1, &fixture.error) = 7;
        uint64_t address[WARP_LANES];
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            address[lane] = lane == 5 ? 0 : base + lane * UINT64_C(99999992);
        for (unsigned size = 1; size <= 8; size *= 2) {
            uint32_t low[WARP_LANES] = {[5] = 42};
            uint32_t high[WARP_LANES] = {0};
            memory_gather(fixture.memory, address, ~(1U << 5), size, (uint32_t *[]){low, high});
            for (unsigned lane = 0; lane < WARP_LANES; lane++)
                cr_assert_eq((uint64_t)high[lane] << 32 | low[lane],
                             lane == 5 ? 42 : bits_at(address[lane], size));
        }
    }
}

Test(memory, a_write_keeps_its_neighbours) {
    const uint64_t address[WARP_LANES] = {bind_spec("i32[1001]=iota(0,1)", 0, 8) + 4000};
    const uint32_t words[WARP_LANES] = {5};
    cr_assert(
        memory_scatter(fixture.memory, address, 1, 4, (const uint32_t *[]){words}, &fixture.error));
    cr_assert_eq(sum_at(address[0]), 999 * 500 + 5);
}

Test(memory, a_range_must_lie_inside_one_allocation) {
    const uint64_t base = bind_spec("u8[10]", 0, 8);
    cr_assert(memory_contains(fixture.memory, base + 6, 4));
    cr_assert_not(memory_contains(fixture.memory, base + 8, 4));
    cr_assert_not(memory_contains(fixture.memory, base - 4, 4));
    cr_assert_not(memory_contains(fixture.memory, base + base, 4));
}

Test(memory, writing_past_the_limit_fails) {
    const uint64_t base = bind_spec("f32[4e9]", 0, 8);
    uint64_t offset = 0;
    while (memory_writable(fixture.memory, base + offset, 1, &fixture.error))
        offset += 64;
    cr_assert(offset > MIB / 2 && offset <= MIB);
    cr_assert(strstr(fixture.error.message, "limit of 1 MiB"));
}
