// A set's packed order against a plain list of keys, latest first.
#include "model/parts/cache.h"

#include <criterion/criterion.h>

Test(cache, replaces_the_least_recently_used_line_at_every_associativity) {
    for (unsigned ways = 1; ways <= MAX_CACHE_WAYS; ways++) {
        struct arena arena = {0};
        struct cache cache;
        cr_assert(cache_create(&cache, &arena, ways, ways, 1));
        uint32_t latest[MAX_CACHE_WAYS] = {0};
        for (unsigned use = 0; use < 2000; use++) {
            const uint32_t key = 1 + (uint32_t)(scramble(use) % (ways + 3));
            unsigned age = 0;
            while (age < ways - 1 && latest[age] != key)
                age++;
            struct eviction eviction = {.key = UINT32_MAX};
            const bool is_hit = cache_find(&cache, key) != NULL;
            if (!is_hit)
                cache_insert(&cache, key, &eviction);
            if (is_hit != (latest[age] == key) ||
                (eviction.key != UINT32_MAX && eviction.key != latest[age]))
                cr_assert_fail("%u ways, use %u", ways, use);
            for (; age > 0; age--)
                latest[age] = latest[age - 1];
            latest[0] = key;
        }
        arena_free(&arena);
    }
}
