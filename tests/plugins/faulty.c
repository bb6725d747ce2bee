/* A reader that joins every capture's folder and then misbehaves in the way that FAULT names. */
#define _POSIX_C_SOURCE 200809L
#include <msprof/abi.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef FAULT
#define FAULT "none"
#endif

static int is(const char* fault) { return strcmp(FAULT, fault) == 0; }

/* A real fault, with no sanitizer's handler in the way. */
__attribute__((no_sanitize("address", "undefined"))) static void* crash(void* unused) {
    (void)signal(SIGSEGV, SIG_DFL);
    *(volatile int* volatile){unused} = 1;
    return NULL;
}

static int recurse(volatile const char* above) {
    volatile char frame[4096];
    frame[0] = *above;
    return frame[0] ? recurse(frame) + frame[0] : 0;
}

static void hang(void) {
    for (;;) {
        pause();
    }
}

static void misbehave_if(const char* crashes, const char* hangs) {
    if (is(crashes)) {
        crash(NULL);
    }
    if (is(hangs)) {
        hang();
    }
}

__attribute__((constructor)) static void on_load(void) { misbehave_if("load-crash", "load-hang"); }

static msprof_status discover(const msprof_host* host, msprof_context* context,
                              const msprof_file* files, size_t count) {
    misbehave_if("discover-crash", "discover-hang");
    for (size_t i = 0; i < count; ++i) {
        const msprof_claim claim = {sizeof claim, files[i].path,   files[i].folder, NULL,
                                    NULL,         MSPROF_NULL_INT, MSPROF_NULL_INT};
        if (strcmp(files[i].name, "fault.here") == 0) {
            host->claim(context, &claim);
        }
    }
    return MSPROF_OK;
}

static msprof_status consume(const msprof_host* host, msprof_context* context, void* state,
                             const msprof_batch* batch) {
    (void)host, (void)context, (void)batch;
    crash(state);
    return MSPROF_OK;
}

static void end_the_process(void) {
    misbehave_if("segfault", "hang");
    misbehave_if("job-crash", "");
    if (is("stack-overflow")) {
        (void)signal(SIGSEGV, SIG_DFL);
        recurse("deep");
    } else if (is("abort")) {
        abort();
    } else if (is("exit")) {
        _exit(0);
    } else if (is("sigkill")) {
        (void)raise(SIGKILL);
    } else if (is("thread-crash")) {
        pthread_t thread;
        pthread_create(&thread, NULL, crash, NULL);
        pthread_join(thread, NULL);
    }
#ifdef MISSING_SYMBOL
    void a_function_that_nobody_defines(void);
    a_function_that_nobody_defines();
#endif
}

static msprof_status run(const msprof_host* host, msprof_context* context, void* state) {
    (void)state;
    const int64_t number = 7;
    const msprof_text text = is("bad-text") ? 123456789 : host->intern(context, "busy", 4);
    const msprof_column cell = {is("undeclared-column") ? "other" : "number",
                                is("wrong-type") ? MSPROF_FLOAT : MSPROF_INT, &number};
    const msprof_column kind = {"kind", MSPROF_TEXT, &text};
    host->append(context, is("undeclared-table") ? "other" : "faults",
                 is("null-pointer") ? NULL : &cell, 1, 1);
    if (is("bad-text") || is("bad-kind")) {
        host->append(context, "spans", &kind, 1, 1);
    }
    if (is("print")) {
        puts("{ debugging");
    }
    end_the_process();
    return is("exception") ? host->fail(context, "gave up") : MSPROF_OK;
}

static msprof_status write_export(const msprof_host* host, msprof_context* context, void* state,
                                  const char* format) {
    (void)state, (void)format;
    return host->write(context, is("escape") ? "../../../escaped" : "note.txt", "noted\n", 6);
}

const msprof_plugin* msprof_plugin_entry(void) {
    static const msprof_column columns[] = {{"number", MSPROF_INT, NULL}};
    static const msprof_table tables[] = {{"faults", "a row", NULL, 0, columns, 1},
                                          {.name = "spans"}};
    static const msprof_need need = {"spans", MSPROF_NEED_STREAMED};
    static const char* const exports[] = {"notes"};
    static msprof_plugin plugin = {
        MSPROF_PLUGIN_HEADER, .version = "1", .summary = FAULT,
        .provides = tables,   .needs = &need, .exports = exports,
        .consume = consume,   .run = run,     .write_export = write_export};
    plugin.provide_count = is("bad-text") || is("bad-kind") ? 2 : 1;
    plugin.need_count = is("consume-crash") ? 1 : 0;
    plugin.flags = is("job-crash") ? MSPROF_PLUGIN_JOB : 0;
    plugin.export_count = is("job-crash") ? 0 : 1;
    plugin.discover = is("job-crash") ? NULL : discover;
    return &plugin;
}
