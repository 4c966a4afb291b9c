// Small arithmetic that the whole model uses.
#ifndef WARPTIME_ISA_BASE_ARITHMETIC_H
#define WARPTIME_ISA_BASE_ARITHMETIC_H

#include <stdint.h>

// Warps issue on whole cycles. The memory system keeps fractions, in doubles.
typedef int64_t cycle;
#define NEVER (INT64_MAX / 2)

#define GOLDEN_RATIO_64 UINT64_C(0x9e3779b97f4a7c15)

// Unlike fmax and fmin these compile to one instruction.
static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline cycle later(cycle a, cycle b) {
    return a > b ? a : b;
}

static inline cycle earlier(cycle a, cycle b) {
    return a < b ? a : b;
}

// The first whole cycle not before `cycles`, forgiving rounding error.
static inline cycle whole_cycle(double cycles) {
    return (cycle)(cycles + 0.999);
}

static inline uint64_t divide_up(uint64_t dividend, uint64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

static inline unsigned lowest_bit(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask);
}

static inline uint64_t bit(unsigned index) {
    return UINT64_C(1) << index;
}

// `count` is 1 to 64.
static inline uint64_t lowest_bits(unsigned count) {
    return UINT64_MAX >> (64 - count);
}

// Spelt out, because baseline x86-64 would call a library routine.
static inline unsigned count_bits(uint32_t mask) {
    mask -= mask >> 1 & 0x55555555;
    mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
    return ((mask + (mask >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static inline unsigned count_wide_bits(uint64_t mask) {
    return count_bits((uint32_t)mask) + count_bits((uint32_t)(mask >> 32));
}

// Bits that look random: SplitMix64's output function.
static inline uint64_t scramble(uint64_t key) {
    key = (key + 1) * GOLDEN_RATIO_64;
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 31;
}

// The low 16 bits as a number between 0 and 1.
static inline double unit_fraction(uint64_t bits) {
    return ((double)(bits & 0xffff) + 0.5) / 0x10000;
}

// One of `count` buckets, such that any run of keys fills them evenly (Fibonacci hashing).
static inline uint32_t spread(uint64_t key, uint32_t count) {
    return (uint32_t)((key * GOLDEN_RATIO_64 >> 32) * count >> 32);
}

#endif
