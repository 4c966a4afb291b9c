#include "isa/sass/records.h"

#include "isa/program/generation.h"
#include "isa/sass/sass.h"

#include <string.h>

bool take_record(struct text *rest, struct record *record) {
    const uint8_t *bytes = (const uint8_t *)rest->at;
    if (rest->length < RECORD_HEADER_BYTES)
        return false;
    *record = (struct record){.attribute = bytes[1], .payload = bytes + RECORD_HEADER_BYTES};
    memcpy(&record->value, bytes + 2, sizeof record->value);
    const size_t payload_bytes = bytes[0] == RECORD_FORMAT_SIZED ? record->value : 0;
    record->words = payload_bytes / sizeof(uint32_t);
    if (RECORD_HEADER_BYTES + payload_bytes > rest->length)
        return false;
    *rest = text_after(*rest, RECORD_HEADER_BYTES + payload_bytes);
    return true;
}

uint32_t word_at(const struct record *record, size_t index) {
    uint32_t word = 0;
    if (index < record->words)
        memcpy(&word, record->payload + index * sizeof word, sizeof word);
    return word;
}

struct parameter parameter_in(const struct record *record, uint16_t *ordinal) {
    enum { SIZE_SHIFT = 18, POINTEE_SHIFT = 8, POINTEE_MASK = 0xf, POINTEE_CONSTANT = 3 };
    const uint32_t details = word_at(record, 2);
    *ordinal = (uint16_t)word_at(record, 1);
    return (struct parameter){
        .offset_bytes = word_at(record, 1) >> 16,
        .size_bytes = record->attribute == KPARAM_INFO ? details >> SIZE_SHIFT : (uint16_t)details,
        .is_bound_to_bank = record->attribute == KPARAM_INFO &&
                            (details >> POINTEE_SHIFT & POINTEE_MASK) == POINTEE_CONSTANT,
    };
}

static bool note_parameter(const struct record *record, struct kernel_resources *resources) {
    uint16_t ordinal = 0;
    const uint32_t size_bytes = parameter_in(record, &ordinal).size_bytes;
    while (resources->parameter_bytes.count <= ordinal)
        if (!ARRAY_PUSH(&resources->parameter_bytes, 0))
            return false;
    resources->parameter_bytes.items[ordinal] = size_bytes;
    return true;
}

bool note_resources(struct text records, size_t symbol_index, struct kernel_resources *resources) {
    for (struct record record; take_record(&records, &record);) {
        if (record.attribute == REGCOUNT && word_at(&record, 0) == symbol_index)
            resources->registers = word_at(&record, 1);
        const bool is_parameter =
            record.attribute == KPARAM_INFO || record.attribute == KPARAM_INFO_V2;
        if (is_parameter && !note_parameter(&record, resources))
            return false;
    }
    return true;
}

uint32_t static_shared_bytes_of(uint64_t section_bytes, unsigned sm_version) {
    const uint32_t size = section_bytes < UINT32_MAX ? (uint32_t)section_bytes : UINT32_MAX;
    const uint32_t reserved = sm_version >= SM_HOPPER ? DRIVER_SHARED_BYTES : 0;
    return size > reserved ? size - reserved : 0;
}
