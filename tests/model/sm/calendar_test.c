#include "model/sm/scheduler.h"

#include <criterion/criterion.h>

Test(calendar, a_halt_puts_off_each_sleeper_by_its_length_whenever_it_is_looked_at) {
    enum { NOW = 100, HALT_CYCLES = 10 };
    for (cycle due_at = NOW + 2; due_at < NOW + CALENDAR_CYCLES; due_at++) {
        struct scheduler scheduler = {0};
        scheduler_clear(&scheduler);
        scheduler_sleep(&scheduler, 0, FIRST_QUEUE, NOW, due_at);
        scheduler_halt(&scheduler, NOW, HALT_CYCLES);
        cycle now = NOW;
        while (!scheduler.ready)
            scheduler_wake(&scheduler, ++now);
        cr_expect_eq(now, due_at + HALT_CYCLES);
    }
}
