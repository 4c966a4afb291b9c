// The records of a .nv.info section: a format byte, an attribute byte and 16 bits that are either
// the value or the size of what follows. One section covers the module, and each function has one.
#ifndef WARPTIME_ISA_SASS_RECORDS_H
#define WARPTIME_ISA_SASS_RECORDS_H

#include "isa/program/program.h"

enum { RECORD_HEADER_BYTES = 4, RECORD_FORMAT_SIZED = 4, MAX_PARAMETERS = 8192 };

enum attribute {
    MAX_THREADS = 0x05,
    PARAM_CBANK = 0x0a,
    EXTERNS = 0x0f,
    REQNTID = 0x10,
    FRAME_SIZE = 0x11,
    MIN_STACK_SIZE = 0x12,
    KPARAM_INFO = 0x17,
    EXPLICIT_CACHING = 0x21,
    REGCOUNT = 0x2f,
    MBARRIER_INSTR_OFFSETS = 0x39,
    CTA_PER_CLUSTER = 0x3d,
    EXPLICIT_CLUSTER = 0x3e,
    KPARAM_INFO_V2 = 0x45,
    NUM_BARRIERS = 0x4c,
};

struct record {
    uint8_t attribute;
    uint16_t value;
    const uint8_t *payload;
    size_t words;
};

// False at the end of `rest`, or before a record that is cut short.
bool take_record(struct text *rest, struct record *record);
uint32_t word_at(const struct record *record, size_t index); // 0 past the end

// Of KPARAM_INFO or KPARAM_INFO_V2. The offset counts from the first parameter.
struct parameter parameter_in(const struct record *record, uint16_t *ordinal);

struct kernel_resources;

// Notes the parameters in `records`, and the register count of the kernel whose symbol has that
// index. False if memory runs out.
bool note_resources(struct text records, size_t symbol_index, struct kernel_resources *resources);

// What a kernel declares, given the size of its .nv.shared section, which from Hopper on
// includes the driver's bytes.
uint32_t static_shared_bytes_of(uint64_t section_bytes, unsigned sm_version);

#endif
