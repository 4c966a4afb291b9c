// Listings as a whole: what their sections say, and the ways they go wrong.
#include "isa/module/module.h"
#include "tests/support/scratch.h"
#include "tests/support/snippet.h"

#include <criterion/criterion.h>
#include <string.h>

#define KERNEL_HEADER                                        \
    ".section .text.k,\"ax\",@progbits\n.type k,@function\n" \
    ".other k,@\"STO_CUDA_ENTRY STV_DEFAULT\"\nk:\n"
#define HEADER ".target sm_90\n.section .nv.info\n" KERNEL_HEADER
#define ENCODING " ; /* 0x0 */\n/* 0x000fea0003800000 */\n"

static struct program *decode_text(const char *text, wt_error *error) {
    struct module *module = module_parse(text, strlen(text), "k.sass", error);
    size_t kernel = 0;
    struct program *program = module && module_find_kernel(module, NULL, &kernel, error)
                                  ? module_decode(module, kernel, &(struct decode_target){0}, error)
                                  : NULL;
    module_free(module);
    return program;
}

Test(listing, resources_come_from_the_info_sections) {
    struct program *program = snippet_program((struct snippet){.code = "EXIT",
                                                               .parameters = "4 8 2",
                                                               .registers = 40,
                                                               .shared_bytes = 96,
                                                               .local_bytes = 24});
    const struct parameter expected[] = {
        {0x210, .size_bytes = 4}, {0x218, .size_bytes = 8}, {0x220, .size_bytes = 2}};
    cr_assert_eq(program->parameter_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        cr_assert_eq(program->parameters[i].offset_bytes, expected[i].offset_bytes);
        cr_assert_eq(program->parameters[i].size_bytes, expected[i].size_bytes);
    }
    cr_assert_eq(program->registers, 40);
    cr_assert_eq(program->static_shared_bytes, 96);
    cr_assert_eq(program->reserved_shared_bytes, 1024);
    cr_assert_eq(program->local_bytes, 24);
    cr_assert_not(program->has_unbounded_stack);
    program_free(program);
}

Test(listing, code_that_revises_its_operations_is_harmless_after_a_failure) {
    wt_error error = {0};
    const struct snippet snippet = {
        .code = "ATOMS.CAST.SPIN R6, [R15], R4, R6\nISETP.NE.AND P0, PT, R6, RZ, PT\nEXIT",
        .sections = ".section .nv.constant3\n.type v,@object\n.size v,70000\nv:\n.zero 70000\n"};
    cr_assert_null(snippet_decode(snippet, &error));
    assert_mentions(error.message, "constant bank");
}

Test(listing, line_info_names_the_innermost_function) {
    wt_error error = {0};
    struct program *program = decode_text(
        "nvdisasm warning : saved along with the output\n" HEADER
        "//## File \"/my caf\\303\\251/\\303/251.cuh\", line 7 inlined at \"/b.cu\", line 20\n"
        "//## File \"/b.cu\", line 20\n"
        "/*0000*/ NOP" ENCODING "//## File \"C:\\\\b.cu\", line 21\n/*0010*/ EXIT" ENCODING,
        &error);
    cr_assert_not_null(program, "%s", error.message);
    cr_assert_str_eq(program->annotations[0].source_file, "/my café/é.cuh");
    cr_assert_eq(program->annotations[0].source_line, 7);
    cr_assert_str_eq(program->annotations[1].source_file, "C:\\b.cu");
    cr_assert_eq(program->annotations[1].source_line, 21);
    cr_assert_str_eq(program->annotations[1].text, "EXIT");
    program_free(program);
}

// As -G builds them: functions in sections of their own, and addresses inside instructions.
Test(listing, only_the_functions_that_a_kernel_reaches_follow_it) {
    struct program *program = snippet_program((struct snippet){
        .code = "MOV R4, 32@lo((table + 0x4))\nCALL.ABS.NOINC `(used)\nEXIT",
        .sections = ".section .text.unused\nunused:\n/*0000*/ TEX R0" ENCODING
                    ".section .text.used\nused:\n/*0000*/ CALL.ABS.NOINC `(vprintf)" ENCODING
                    ".section .nv.global\n.type table,@object\n.size table,(end - table)\n"
                    "table:\n.zero 12\nend:\n.type vprintf,@function\n"});
    cr_assert_str_eq(program->annotations[3].text, "CALL.ABS.NOINC `(vprintf)");
    cr_assert_str_eq(program->annotations[4].text, "vprintf");
    cr_assert_eq(program->variable_count, 1);
    cr_assert_eq(program->variables[0].size_bytes, 12);
    cr_assert_eq(program->relocations[0].addend, 4);
    program_free(program);
}

Test(listing, a_texture_reference_does_not_spoil_the_file) {
    struct program *program = snippet_program((struct snippet){
        .code = "EXIT", .sections = ".section .nv.constant3\n.word [20@lo(0x0)=tex]\n.word 0x7\n"});
    cr_assert_eq(program->banks[3].bytes[4], 7);
    program_free(program);
}

Test(listing, an_unknown_value_from_the_driver_gives_a_warning) {
    struct program *program = snippet_program(
        (struct snippet){.code = "MOV R0, c[0x0][0x28]\nMOV R2, c[0x0][0x1f0]\nEXIT"});
    cr_assert_eq(program->warnings.count, 1);
    assert_mentions(program->warnings.lines[0], "c[0x0][0x1f0]");
    program_free(program);
}

Test(listing, records_of_functions_that_were_left_out_are_passed_over) {
    static const char text[] =
        HEADER "/*0000*/ EXIT" ENCODING ".section .nv.info\n"
               ".word 0x00082f04, index@(k), 24, 0x00082f04, index@(other), 99\n";
    wt_error error = {0};
    struct module *module = module_parse(text, strlen(text), "k.sass", &error);
    struct program *program = module_decode(module, 0, &(struct decode_target){0}, &error);
    cr_assert(program, "%s", error.message);
    cr_assert_eq(program->registers, 24);
    program_free(program);
    module_free(module);
}

Test(listing, a_listing_that_cannot_serve_gets_its_remedy) {
    static const char *const cases[][2] = {
        {"", "the file is empty"},
        {"hello", "neither PTX nor a whole SASS listing"},
        {"__global__ void k() {}", "CUDA source"},
        {"__kernel void k() {}", "OpenCL source"},
        {".target sm_75\n.section .debug_frame\n", "holds no kernel"},
        {".target sm_90\n" KERNEL_HEADER "/*0000*/ EXIT" ENCODING, "leaving out -c"},
        {HEADER "/*0000*/ NOP ;\n/*0010*/ EXIT ;\n", "k.sass:8: an instruction has no encoding"},
        {HEADER "/*0000*/ EXIT ; /* 0x0 */\n", "nvdisasm -hex"},
        {HEADER "/*0000*/ NOP" ENCODING "/*0020*/ EXIT" ENCODING, "at 0x10, so lines are missing"},
        {HEADER ".size k,(.L_x_9 - k)\n", "cut short"},
        {HEADER, "has no code"},
        {".target sm_90\n.section .nv.info\n", "holds no kernel"},
        {HEADER "/*0000*/ EXIT" ENCODING ".target sm_130\n", "sm_130 is not supported"},
        {HEADER "/*0000*/ EXIT" ENCODING ".elftype @\"ET_REL\"\n", "nvlink"},
        {HEADER "/*0000*/ CALL.ABS.NOINC `(f)" ENCODING ".type f,@function\n", "calls 'f'"},
        {HEADER "/*0000*/ CALL.ABS.NOINC `(__cudaCDP2LaunchDeviceV2)" ENCODING
                ".type __cudaCDP2LaunchDeviceV2,@function\n",
         "device-side launch"},
        {HEADER "/*0000*/ CALL.ABS.NOINC `(cudaGraphSetConditional)" ENCODING
                ".type cudaGraphSetConditional,@function\n",
         "device runtime is unsupported"},
        {HEADER "/*0000*/ EXIT" ENCODING ".section .nv.constant3\n.zero 65537\n", "64 KiB"},
        {HEADER ".section .nv.global.init\n.zero 999999999\n.byte 0x1\n", "MiB of padding"},
        {HEADER ".size k,((((((((((1))))))))))\n", "nest more than"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        wt_error error = {0};
        cr_assert_null(decode_text(cases[i][0], &error), "%s", cases[i][1]);
        assert_mentions(error.message, cases[i][1]);
    }
}
