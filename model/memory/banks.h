// Bank conflicts, in shared memory and in L1, which is the same array from Volta on.
#ifndef WARPTIME_MODEL_MEMORY_BANKS_H
#define WARPTIME_MODEL_MEMORY_BANKS_H

#include "isa/base/arithmetic.h"
#include "isa/program/instruction.h"

enum { BANKS = 32, WORD_BYTES = 4 };

struct bank_access {
    const uint64_t *address;
    uint32_t pattern; // as in struct step
    lane_mask lanes;
    unsigned bytes; // a lane
    bool is_load;
    bool can_pair; // shared loads: neighbouring lanes that read the same address count as one
    bool has_exclusive_lanes; // atomics: lanes on one word take a wavefront each
};

// Numbers up to 32 keys in order of first appearance. Its one branch is on a hash collision, so
// random addresses cost few mispredictions. Zero-initialise.
enum { KEY_SLOTS = 512 };

struct key_numbers {
    uint8_t slots[KEY_SLOTS]; // a key's number, plus 1
    unsigned count;
    uint64_t keys[WARP_LANES + 1]; // from 1; the first is for the key in hand
};

static inline unsigned number_key(struct key_numbers *numbers, uint64_t key) {
    unsigned slot = spread(key, KEY_SLOTS);
    numbers->keys[0] = key;
    while (numbers->keys[numbers->slots[slot]] != key)
        slot = (slot + 1) % KEY_SLOTS;
    const unsigned is_new = numbers->slots[slot] == 0;
    numbers->count += is_new;
    const unsigned number = numbers->slots[slot] | (numbers->count & -is_new);
    numbers->slots[slot] = (uint8_t)number;
    numbers->keys[number] = key;
    return number - 1;
}

// The largest of the banks' counts.
static inline unsigned busiest_bank(const uint8_t *counts, unsigned banks) {
    uint8_t most = 0;
    for (unsigned bank = 0; bank < banks; bank++)
        most = counts[bank] > most ? counts[bank] : most;
    return most;
}

struct bank_wavefronts {
    unsigned needed;
    unsigned ideal; // had there been no conflict
};

struct bank_wavefronts count_wavefronts(const struct bank_access *access, unsigned bank_bytes);

#endif
