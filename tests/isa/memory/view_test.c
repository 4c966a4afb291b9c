#include "tests/isa/memory/fixture.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

TestSuite(view, .init = memory_set_up, .fini = memory_tear_down);

static struct memory *view_of(const struct memory *base) {
    struct memory *view = memory_view(base, &fixture.error);
    cr_assert(view, "%s", fixture.error.message);
    return view;
}

static void put(struct memory *target, uint64_t address, uint32_t word) {
    cr_assert(memory_write(target, address, &word, sizeof word, &fixture.error), "%s",
              fixture.error.message);
}

// Read both as a range and as a warp, which takes another way through the pages.
static uint32_t word_in(const struct memory *source, uint64_t address) {
    uint32_t word = 0;
    uint32_t gathered[WARP_LANES] = {0};
    memory_read(source, address, &word, sizeof word);
    memory_gather(source, (uint64_t[WARP_LANES]){address}, 1, sizeof word,
                  (uint32_t *[]){gathered});
    cr_assert_eq(gathered[0], word);
    return word;
}

Test(view, writes_reach_neither_the_base_nor_another_view) {
    const uint64_t buffer = bind_spec("u32[1000]=iota(100,1)", 0, 8);
    struct memory *one = view_of(fixture.memory);
    struct memory *other = view_of(fixture.memory);
    put(one, buffer, 1);
    put(other, buffer + 4, 2);
    cr_expect(word_in(one, buffer) == 1 && word_in(one, buffer + 4) == 101);
    cr_expect(word_in(other, buffer) == 100 && word_in(other, buffer + 4) == 2);
    cr_expect(word_in(fixture.memory, buffer) == 100 && word_in(fixture.memory, buffer + 4) == 101);
    memory_free(one);
    memory_free(other);
}

Test(view, pages_that_the_base_wrote_are_seen_and_copied_on_write) {
    const uint64_t buffer = bind_spec("u32[1000]=iota(100,1)", 0, 8);
    put(fixture.memory, buffer, 1);
    put(fixture.memory, buffer + 3996, 2);
    struct memory *view = view_of(fixture.memory);
    cr_expect_eq(word_in(view, buffer), 1);
    cr_expect_eq(word_in(view, buffer + 2000), 600);
    put(view, buffer + 4, 3);
    cr_expect(word_in(view, buffer) == 1 && word_in(view, buffer + 4) == 3);
    cr_expect_eq(word_in(view, buffer + 3996), 2);
    cr_expect_eq(word_in(fixture.memory, buffer + 4), 101);
    memory_free(view);
}

Test(view, a_view_of_a_view_sees_the_nearest_write) {
    const uint64_t buffer = bind_spec("u32[1000]", 0, 8);
    put(fixture.memory, buffer, 1);
    put(fixture.memory, buffer + 2000, 2);
    struct memory *written = view_of(fixture.memory);
    put(written, buffer, 3);
    struct memory *untouched = view_of(written);
    struct memory *last = view_of(untouched);
    cr_expect(word_in(last, buffer) == 3 && word_in(last, buffer + 2000) == 2);
    memory_free(last);
    memory_free(untouched);
    memory_free(written);
}

Test(view, filling_an_allocation_hides_what_the_base_wrote) {
    cr_assert(memory_add_variable(fixture.memory, 8, NULL, 0, &fixture.error));
    put(fixture.memory, allocation_address(0), 1);
    struct memory *view = view_of(fixture.memory);
    cr_assert(bind_variable(view, 0, "u32[2]=7", 0, &fixture.error));
    cr_expect_eq(word_in(view, allocation_address(0)), 7);
    cr_expect_eq(word_in(fixture.memory, allocation_address(0)), 1);
    memory_free(view);
}

Test(view, short_pointers_stay_the_same) {
    memory_shorten_pointers(fixture.memory);
    const uint64_t pointer = bind_spec("u32[4]", 0, 4);
    struct memory *view = view_of(fixture.memory);
    cr_expect_eq(memory_address(view, (uint32_t)pointer + 8), allocation_address(0) + 8);
    cr_expect_eq(memory_pointer_bytes(view), 4);
    cr_expect_eq(memory_next_pointer(view), memory_next_pointer(fixture.memory));
    memory_free(view);
}

Test(view, the_base_keeps_its_file_when_a_view_is_freed) {
    char path[] = "/tmp/warptime-view-XXXXXX";
    const int descriptor = mkstemp(path);
    cr_assert_eq(write(descriptor, &(uint32_t){42}, 4), 4);
    close(descriptor);
    char spec[80];
    snprintf(spec, sizeof spec, "u32[]=file(%s)", path);
    const uint64_t buffer = bind_spec(spec, 0, 8);
    unlink(path);
    memory_free(view_of(fixture.memory));
    cr_expect_eq(word_in(fixture.memory, buffer), 42);
}

enum { THREADS = 4, COUNTED_WORDS = 50000 };

// Adds one to every word of the first allocation in a view, and leaves their sum.
static void *increment_in_a_view(void *sum) {
    wt_error own_error;
    struct memory *view = memory_view(fixture.memory, &own_error);
    for (uint64_t i = 0; i < COUNTED_WORDS; i++)
        ++*memory_writable(view, allocation_address(0) + 4 * i, 1, &own_error);
    *(double *)sum = memory_checksum(view, 0, 1).sum;
    memory_free(view);
    return NULL;
}

Test(view, threads_may_share_a_base) {
    const uint64_t buffer = bind_spec("u32[50000]", 0, 8);
    put(fixture.memory, buffer, 5);
    pthread_t threads[THREADS];
    double sums[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, increment_in_a_view, &sums[i]), 0);
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_expect_eq(sums[i], COUNTED_WORDS + 5);
    }
    cr_expect_eq(sum_at(buffer), 5);
}
