// A program for the tests of `warptime run`. It does what its arguments say, in turn.
#include "tools/cuda/abi/driver_api.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS = 64, BLOCK = 256, STRIDE = 32, WORDS = BLOCKS * BLOCK * STRIDE };

CUresult cuIpcCloseMemHandle(CUdeviceptr);

// spread(unsigned *) adds 1 to every 32nd word.
static const char ptx[] = ".version 6.0\n.target sm_30\n.address_size 64\n"
                          ".file 1 \"spread.cu\"\n"
                          ".entry _Z6spreadPj(.param .u64 words) {\n"
                          "  .reg .u32 i, t, x; .reg .u64 a;\n  .loc 1 2 0\n"
                          "  mov.u32 t, %tid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, 256, t;\n"
                          "  ld.param.u64 a, [words]; cvta.to.global.u64 a, a;\n"
                          "  mad.wide.u32 a, i, 128, a; ld.global.u32 x, [a];\n"
                          "  add.u32 x, x, 1; st.global.u32 [a], x; ret;\n"
                          "}\n";

static CUfunction spread;
static CUdeviceptr words;

static void check(CUresult result) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "actor: error %d\n", (int)result);
        exit(1);
    }
}

static void start(void) {
    CUcontext context;
    CUmodule module;
    check(cuInit(0));
    check(cuCtxCreate_v2(&context, 0, 0));
    check(cuModuleLoadData(&module, ptx));
    check(cuModuleGetFunction(&spread, module, "_Z6spreadPj"));
    check(cuMemAlloc_v2(&words, WORDS * sizeof(unsigned)));
}

static void launch(CUdeviceptr data, CUstream stream) {
    check(cuLaunchKernel(spread, BLOCKS, 1, 1, BLOCK, 1, 1, 0, stream, (void *[]){&data}, NULL));
}

static void work(void) {
    unsigned word = 40;
    CUstream stream;
    check(cuStreamCreate(&stream, 0));
    check(cuMemcpyHtoD_v2(words, &word, sizeof word));
    launch(words, NULL);
    launch(words, stream);
    check(cuMemcpyDtoH_v2(&word, words, sizeof word));
    printf("%u\n", word);
}

static void time_an_upload(void) {
    static unsigned zeros[WORDS];
    const time_t start = time(NULL);
    for (int i = 0; i < 20; i++)
        check(cuMemcpyHtoD_v2(words, zeros, sizeof zeros));
    check(cuCtxSynchronize());
    printf("%ld\n", (long)(time(NULL) - start));
}

static void upload_noise(void) {
    static unsigned noise[WORDS];
    for (unsigned i = 1; i < WORDS; i++)
        noise[i] = noise[i - 1] * 1664525 + 1013904223;
    check(cuMemcpyHtoD_v2(words, noise, sizeof noise));
}

static void act(const char *word) {
    if (strcmp(word, "work") == 0)
        work();
    else if (strcmp(word, "launch") == 0)
        launch(words, NULL);
    else if (strcmp(word, "time") == 0)
        time_an_upload();
    else if (strcmp(word, "read") == 0) // a launch for each line
        for (int read; (read = getchar()) != EOF;)
            read == '\n' ? launch(words, NULL) : (void)putchar(read);
    else if (strcmp(word, "fault") == 0)
        launch(0, NULL), check(cuCtxSynchronize());
    else if (strcmp(word, "unsupported") == 0)
        cuIpcCloseMemHandle(words);
    else if (strcmp(word, "die") == 0)
        raise(SIGKILL);
    else if (strcmp(word, "stop-warptime") == 0)
        kill(getppid(), SIGTERM), sleep(60);
    else if (strcmp(word, "kill-warptime") == 0)
        kill(getppid(), SIGKILL);
    else if (strcmp(word, "sleep") == 0)
        sleep(60), puts("slept");
    else if (strcmp(word, "upload-noise") == 0)
        upload_noise();
    else if (strcmp(word, "bear-full-disk") == 0)
        signal(SIGXFSZ, SIG_IGN);
    else if (strcmp(word, "fail") == 0)
        exit(7);
    else
        fprintf(stderr, "%s\n", word);
}

int main(int count, char **arguments) {
    start();
    for (int i = 1; i < count; i++)
        act(arguments[i]);
    return 0;
}
