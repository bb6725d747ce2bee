/* The binary interface between msprof-host and its plugins. This header is the specification.
 *
 * Versions. A plugin loads if it was built for the host's major version and no newer minor one.
 * Within a major version, structs that begin with `struct_size` only grow at their end, all other
 * structs are frozen, and further services arrive as named extensions (see readers.h).
 *
 * Lifetimes. Whatever is passed to a function is borrowed until that function returns; the receiver
 * copies what it keeps. Each exception is stated. Nobody frees the other side's memory, and no
 * exception or longjmp may cross the boundary.
 *
 * Threads. [any] marks a host function that may be called from any thread, at the same time as
 * others. [callback] marks one that only the thread running a msprof_plugin callback may call.
 *
 * Failure. A host function that is misused returns MSPROF_FAILED (or a null result) and fails the
 * plugin for this capture, with the reason in the report. All rows of a failed plugin are dropped.
 */
#ifndef MSPROF_ABI_H
#define MSPROF_ABI_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MSPROF_ABI_MAJOR 1
#define MSPROF_ABI_MINOR 1

typedef int32_t msprof_status;
enum {
    MSPROF_OK = 0,
    MSPROF_FAILED = 1, /* stop and return this from the callback */
    MSPROF_DAMAGED = 2 /* input was lost and the host has reported it; carry on, or return it */
};

/* One plugin's work on one capture, on the whole job, or on discovery. Valid until `end` returns,
 * or `discover` for a discovery context. */
typedef struct msprof_context msprof_context;

/* Bytes that need not end in NUL. Every plain `const char*` does end in NUL. */
typedef struct msprof_string {
    const char* data;
    size_t size;
} msprof_string;

/* ---- Tables ---------------------------------------------------------------------------------- */

/* An interned string. Within a context equal ids mean equal text, and ids are small enough to index
 * an array. Their values change from run to run: never let them decide an order. */
typedef uint32_t msprof_text;

/* The values of the `kind` column of `spans`, interned in advance. */
enum {
    MSPROF_KIND_COMPUTE = 1,
    MSPROF_KIND_COMMUNICATION = 2,
    MSPROF_KIND_COPY = 3,
    MSPROF_KIND_HOST = 4,
    MSPROF_KIND_OTHER = 5
};

enum {
    MSPROF_INT = 1,   /* int64_t; unknown is MSPROF_NULL_INT */
    MSPROF_FLOAT = 2, /* double; unknown is NaN, and infinities count as unknown */
    MSPROF_TEXT = 3,  /* msprof_text; unknown is MSPROF_NULL_TEXT */
    MSPROF_BOOL = 4   /* options only */
};
#define MSPROF_NULL_INT INT64_MIN
#define MSPROF_NULL_TEXT 0U

/* Names of tables and columns match [a-z][a-z0-9_]*. */
typedef struct msprof_column {
    const char* name;
    uint32_t type;
    const void* values; /* one per row; NULL in a declaration, or where every row is unknown */
} msprof_column;

/* Rows that the host lends to a plugin. A column that no provider filled may be absent. */
typedef struct msprof_batch {
    size_t struct_size;
    const char* table;
    const char* provider; /* the plugin that made a streamed batch of one capture, else "" */
    const msprof_column* columns;
    size_t column_count;
    size_t row_count;
} msprof_batch;

enum {
    MSPROF_TABLE_DETAIL = 1, /* reaches plugins, `query` and exports, but not report.json */
    MSPROF_TABLE_RANKED = 2  /* `order` applies across captures, not within each */
};

/* A table that a plugin provides. For a standard table only `name` is needed, and `columns` adds to
 * the standard ones. The host adds `capture` and `rank`; a job plugin may fill an int column
 * `capture` to say which capture a row is about.
 *
 * A column named `start_ns` is a point in time. Capture plugins write and read it on the capture's
 * own clock; job plugins and every output see it counted from the capture's origin. */
typedef struct msprof_table {
    const char* name;
    const char* about; /* what one row is */
    const char* order; /* such as "-total_ns,name"; NULL, and ties, keep the order of appending */
    uint32_t flags;
    const msprof_column* columns;
    size_t column_count;
} msprof_table;

enum {
    MSPROF_NEED_OPTIONAL = 1, /* run even if nothing provides it */
    MSPROF_NEED_STREAMED = 2  /* take it through `consume`, so that nobody has to keep it */
};

typedef struct msprof_need {
    const char* table;
    uint32_t flags;
} msprof_need;

/* ---- Options, files and diagnostics ---------------------------------------------------------- */

typedef struct msprof_option {
    const char* name;
    uint32_t type;
    const char* default_value; /* as a user would type it */
    const char* help;
} msprof_option;

typedef struct msprof_value {
    int64_t integer; /* MSPROF_INT, and MSPROF_BOOL as 0 or 1 */
    double real;     /* MSPROF_FLOAT */
    const char* text;
} msprof_value;

typedef struct msprof_file {
    const char* path;   /* absolute */
    const char* folder; /* absolute, with no closing slash */
    const char* name;   /* without a closing ".gz": the host's readers inflate */
    uint64_t size;      /* on disk */
} msprof_file;

/* Says that a file belongs to a capture. Claims with equal `location` and `id` name one capture,
 * whichever plugins make them. One file may be claimed for several captures. */
typedef struct msprof_claim {
    size_t struct_size;
    const char* path;     /* of a file that `discover` was shown */
    const char* location; /* the folder that holds the capture, or the file that is all of it */
    const char* id;       /* tells apart captures in one location; NULL if there is one */
    const char* backend;  /* NULL if unknown */
    int64_t rank;         /* MSPROF_NULL_INT if unknown */
    int64_t device;       /* MSPROF_NULL_INT if unknown */
} msprof_claim;

typedef struct msprof_capture {
    size_t struct_size;
    const char* location;
    const char* id;
    const char* backend;
    int64_t rank; /* as claimed, so possibly MSPROF_NULL_INT */
    int64_t device;
    const msprof_file* files; /* those this plugin claimed, in the order it claimed them */
    size_t file_count;
} msprof_capture;

enum {
    MSPROF_NOTE = 0,    /* healthy captures show this too */
    MSPROF_WARNING = 1, /* nothing was lost, but a figure may mislead */
    MSPROF_ERROR = 2    /* records were lost: the run ends with status 3 */
};

enum { MSPROF_AT_BYTE = 0, MSPROF_AT_LINE = 1 };

typedef struct msprof_place {
    const char* path; /* NULL if the trouble is in no one file */
    int64_t position; /* bytes from 0, lines from 1, or MSPROF_NULL_INT */
    uint32_t unit;
} msprof_place;

/* ---- The host -------------------------------------------------------------------------------- */

/* One step of parallel work. Calls that overlap in time have different slots. */
typedef msprof_status (*msprof_task)(void* user, size_t index, uint32_t slot);

/* Lives as long as the process. */
typedef struct msprof_host {
    size_t struct_size;

    /* [any] The function table of an extension, alive as long as the process; NULL if unknown. */
    const void* (*extension)(const char* name);

    /* [any] Fails the plugin, giving the user the reason. Returns MSPROF_FAILED. */
    msprof_status (*fail)(msprof_context*, const char* message);

    /* [any] Records trouble that touched `count` records. Reports with equal severity, path and
     * message become one row that keeps the lowest position, so keep figures out of the message. */
    void (*report)(msprof_context*, uint32_t severity, msprof_place, const char* message,
                   int64_t count);

    /* [any] Adds to a row of `counters`. */
    void (*count)(msprof_context*, const char* name, int64_t amount);

    /* [any] The checked value of a declared option. It lives as long as the context. */
    const msprof_value* (*option)(msprof_context*, const char* name);

    /* [any] Interns text, replacing what is not UTF-8. */
    msprof_text (*intern)(msprof_context*, const char* data, size_t size);

    /* [any] The text of an id, followed by a NUL; "" for unknown. Lives as long as the context. */
    msprof_string (*text)(msprof_context*, msprof_text);

    /* [any] Only during `discover`. Claim every file you will read: claims size the shards and
     * decide when a stored partial result is stale. */
    msprof_status (*claim)(msprof_context*, const msprof_claim*);

    /* [any] The capture at hand, alive as long as the context. NULL for a job or discovery. */
    const msprof_capture* (*capture)(msprof_context*);

    /* [any] Corrects the claim with what only reading revealed. Null arguments change nothing. */
    void (*identify)(msprof_context*, int64_t rank, int64_t device, const char* backend);

    /* [any] Until `run` returns. Appends rows to a declared table; columns left out are unknown.
     * Rows keep the order of the calls, so append from one thread or from a `commit` step. */
    msprof_status (*append)(msprof_context*, const char* table, const msprof_column* columns,
                            size_t column_count, size_t row_count);

    /* [any] Whether anything will read a provided table. If not, its rows need not be made. Only a
     * detail table other than `spans` can be unwanted. */
    int (*wanted)(msprof_context*, const char* table);

    /* [any] From `run` on. All rows of a table that is needed and not streamed; none if nothing
     * provided it. They live as long as the context. */
    const msprof_batch* (*table)(msprof_context*, const char* name);

    /* [any] Every slot is below this number, which is the same throughout a context. */
    uint32_t (*slot_count)(msprof_context*);

    /* [callback] Runs `work` for each index below `count` on the host's threads. `commit`, unless
     * NULL, follows each `work` with the same slot, one at a time and in index order. Returns when
     * all have returned; the first MSPROF_FAILED stops the rest. */
    msprof_status (*parallel)(msprof_context*, size_t count, msprof_task work, msprof_task commit,
                              void* user);

    /* [any] Only during `write_export`. Appends bytes to the file FORMAT/CAPTURE/name in the output
     * folder. `name` holds no slash and does not begin with a dot. */
    msprof_status (*write)(msprof_context*, const char* name, const void* data, size_t size);

    /* [any] Since 1.1. `intern` for `count` texts, with their ids stored in `ids`. Where there are
     * very many names this is several times as fast, since their cache misses overlap. */
    msprof_status (*intern_many)(msprof_context*, const msprof_string* texts, size_t count,
                                 msprof_text* ids);
} msprof_host;

/* ---- The plugin ------------------------------------------------------------------------------ */

enum {
    /* Runs once, after the merge, on the tables of all captures. */
    MSPROF_PLUGIN_JOB = 1,
    /* The host folds this plugin's spans into `operators` and `operator_types`. */
    MSPROF_DERIVE_OPERATORS = 2,
    /* The host folds this plugin's spans into `kernels`. */
    MSPROF_DERIVE_KERNELS = 4
};

/* A plugin's name is its file name without ".so". This struct, and all it points to, must live as
 * long as the process. Every callback but `run` may be NULL. The callbacks of one context never
 * overlap, though they may come on different threads. */
typedef struct msprof_plugin {
    size_t struct_size;
    uint32_t abi_major; /* these first three fields stay in place in every version */
    uint32_t abi_minor;
    const char* version;
    const char* summary;
    const char* looks_for; /* the files a reader recognises, shown when nothing was found */
    uint32_t flags;

    const msprof_need* needs;
    size_t need_count;
    const msprof_table* provides;
    size_t provide_count;
    const msprof_option* options;
    size_t option_count;
    const char* const* exports; /* formats for --export */
    size_t export_count;

    /* Shown every input file, in natural order of path. A plugin with this callback is a reader and
     * runs on the captures it claims; any other runs wherever its needs are met. Discovery happens
     * in another process than the calls below, so it can leave them nothing but claims. */
    msprof_status (*discover)(const msprof_host*, msprof_context*, const msprof_file* files,
                              size_t file_count);

    /* Creates the state that the later callbacks receive. */
    msprof_status (*begin)(const msprof_host*, msprof_context*, void** state);

    /* Takes a batch of a streamed table. Providers come one after another in plugin order (for a
     * job plugin, captures in their order), and each one's rows in the order it appended them.
     * Where batches end, and how two tables interleave, may change from run to run. */
    msprof_status (*consume)(const msprof_host*, msprof_context*, void* state, const msprof_batch*);

    /* Does the work, after every provider of a needed table has finished. */
    msprof_status (*run)(const msprof_host*, msprof_context*, void* state);

    /* Called after a successful `run`, once for each declared format that the user asked for. */
    msprof_status (*write_export)(const msprof_host*, msprof_context*, void* state,
                                  const char* format);

    /* Frees the state. Follows every successful `begin`, even if `run` failed or was skipped. */
    void (*end)(void* state);
} msprof_plugin;

/* The first fields of a msprof_plugin initialiser. */
#define MSPROF_PLUGIN_HEADER                                                                       \
    .struct_size = sizeof(msprof_plugin), .abi_major = MSPROF_ABI_MAJOR,                           \
    .abi_minor = MSPROF_ABI_MINOR

/* The one symbol a plugin exports. Called once in each process that loads the plugin, which is
 * never unloaded. */
__attribute__((visibility("default"))) const msprof_plugin* msprof_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */
#endif
