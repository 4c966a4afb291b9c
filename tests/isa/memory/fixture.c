#include "tests/isa/memory/fixture.h"

#include <criterion/criterion.h>

struct fixture fixture;

void memory_set_up(void) {
    fixture.memory = memory_create(MIB, &fixture.error);
}

void memory_tear_down(void) {
    memory_free(fixture.memory);
}

uint64_t bind_spec(const char *spec, unsigned position, size_t size_bytes) {
    uint64_t bits = 0;
    cr_assert(bind_argument(fixture.memory, spec, position, &bits, size_bytes, &fixture.error),
              "%s", fixture.error.message);
    return bits;
}

uint64_t bits_at(uint64_t address, size_t size_bytes) {
    uint64_t bits = 0;
    memory_read(fixture.memory, address, &bits, size_bytes);
    return bits;
}

double sum_at(uint64_t address) {
    return memory_checksum(fixture.memory, allocation_of(address), 1).sum;
}
