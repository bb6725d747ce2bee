/* The host's file readers, as extensions: pass a name below to msprof_host.extension.
 *
 * Every reader joins a source's files in the order given, inflates gzip, cuts the bytes into
 * batches of whole items and hands them to a sink on the host's threads. It reports unreadable,
 * cut-off, changing and oversized files itself, delivers all that is whole, and then returns
 * MSPROF_DAMAGED. All functions are [callback] in the sense of abi.h, and none may be called from
 * inside a sink.
 */
#ifndef MSPROF_READERS_H
#define MSPROF_READERS_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C */
#include <msprof/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One logical file, possibly stored as several slices. */
typedef struct msprof_source {
    const char* const* paths;
    size_t path_count;
} msprof_source;

/* `parse` runs on many batches at once. `commit` follows it with the same slot and batch, one at a
 * time and in file order. Either may be NULL. The batch's type depends on the reader; it lives
 * until `commit` returns, and the 64 bytes after any text in it are readable. MSPROF_FAILED stops
 * the read. */
typedef struct msprof_sink {
    void* user;
    msprof_status (*parse)(void* user, uint32_t slot, const void* batch);
    msprof_status (*commit)(void* user, uint32_t slot, const void* batch);
} msprof_sink;

/* ---- Fixed-size records ---------------------------------------------------------------------- */

#define MSPROF_RECORDS_READER "msprof.records/1"

typedef struct msprof_records {
    const char* path;
    int64_t offset;   /* of `data` in `path`; negative if it began in the slice before */
    const char* data; /* not aligned */
    size_t count;
} msprof_records;

typedef struct msprof_records_reader {
    /* Batches are msprof_records. A record size of 1 gives the plain bytes. */
    msprof_status (*read)(msprof_context*, msprof_source, size_t record_size, msprof_sink);

    /* Copies up to `*size` bytes from the start of a source and stores how many there were. */
    msprof_status (*peek)(msprof_context*, msprof_source, char* buffer, size_t* size);
} msprof_records_reader;

#define MSPROF_SHIFTED_RECORDS_READER "msprof.shifted-records/1"

typedef struct msprof_shifted_records_reader {
    /* As msprof_records_reader.read, for a source that begins within a record. Its first `shift`
     * bytes, fewer than a record's, are reported as lost. */
    msprof_status (*read)(msprof_context*, msprof_source, size_t record_size, size_t shift,
                          msprof_sink);
} msprof_shifted_records_reader;

/* ---- Lines ----------------------------------------------------------------------------------- */

#define MSPROF_LINES_READER "msprof.lines/1"

enum { MSPROF_LINES_END_AT_NUL = 1 /* NUL ends a line too; otherwise it is damage */ };

/* Lines come without a byte-order mark and without blanks at either end. Blank ones are left out.
 * The byte after each is a blank, a line break or NUL. */
typedef struct msprof_lines {
    const char* path; /* one of the source's */
    const msprof_string* lines;
    const int64_t* numbers;
    size_t count;
    uint32_t last_is_open; /* the file ends within the last line, which may have been cut short */
} msprof_lines;

typedef struct msprof_lines_reader {
    /* Batches are msprof_lines. */
    msprof_status (*read)(msprof_context*, msprof_source, uint32_t flags, msprof_sink);
} msprof_lines_reader;

/* ---- CSV ------------------------------------------------------------------------------------- */

#define MSPROF_CSV_READER "msprof.csv/1"

enum {
    MSPROF_CSV_INT = 1,     /* int64_t; a fraction is damage */
    MSPROF_CSV_FLOAT = 2,   /* double */
    MSPROF_CSV_TEXT = 3,    /* msprof_text */
    MSPROF_CSV_DECIMAL = 4, /* int64_t: the cell times 10^scale, exactly, to the nearest whole */
    MSPROF_CSV_STRING = 5   /* msprof_string, not interned; unknown is empty */
};

enum {
    MSPROF_CSV_NULLABLE = 1,  /* an empty or N/A cell is unknown; otherwise its row is damaged */
    MSPROF_CSV_OPTIONAL = 2,  /* nullable, and the file need not have the column */
    MSPROF_CSV_TIMESTAMP = 4, /* values that a spreadsheet has rounded are damage */
    MSPROF_CSV_UNQUOTED = 8,  /* written bare though it may hold commas: takes any surplus cells */
    MSPROF_CSV_RAGGED =
        16 /* a short row is kept, with an error, if it outruns the columns asked for */
};

typedef struct msprof_csv_column {
    const char* names; /* alternatives between '|'; case, blanks and underscores do not matter */
    uint32_t type;
    uint32_t flags;
    int32_t scale;
} msprof_csv_column;

typedef struct msprof_csv_rows {
    const char* path;
    const void* const* columns; /* an array of `count` values for each column asked for */
    const int64_t* numbers;     /* each row's line */
    size_t count;
} msprof_csv_rows;

/* The header is the first line with all columns that are not optional, under a comma, tab or
 * semicolon. Cells are trimmed; blank rows are passed over; damaged rows are reported and left out.
 */
typedef struct msprof_csv_reader {
    /* Batches are msprof_csv_rows. An empty file has none. */
    msprof_status (*read)(msprof_context*, msprof_source, const msprof_csv_column* columns,
                          size_t column_count, msprof_sink);

    /* Calls `visit` with each name in the header, for files whose columns vary. */
    msprof_status (*header)(msprof_context*, msprof_source, const msprof_csv_column* columns,
                            size_t column_count, void (*visit)(void* user, msprof_string name),
                            void* user);
} msprof_csv_reader;

/* ---- The objects of a large JSON array ------------------------------------------------------- */

#define MSPROF_JSON_READER "msprof.json-array/1"

/* Elements are cut out, not validated. Where quotes or brackets are broken, the reader finds the
 * next element and passes the broken one on as suspect: repair it, or report it as lost. */
typedef struct msprof_json_elements {
    const char* path;
    const msprof_string* elements;
    const int64_t* offsets;
    const uint8_t* suspect;
    size_t count;
} msprof_json_elements;

typedef struct msprof_json_reader {
    /* Batches are msprof_json_elements. The array is the document itself, or else the member `key`
     * of its top-level object. `envelope`, unless NULL, is called last with `user` and
     * the document less the array's elements, which is valid JSON if the file was. */
    msprof_status (*read)(msprof_context*, msprof_source, const char* key, msprof_sink,
                          void (*envelope)(void* user, msprof_string text), void* user);
} msprof_json_reader;

/* ---- Looking ahead --------------------------------------------------------------------------- */

#define MSPROF_PREVIEW "msprof.preview/1"

/* For looking into files, in discovery above all, whose damage a later read will report. */
typedef struct msprof_preview {
    /* [callback] Calls `work`, and discards what is reported meanwhile from any thread. */
    msprof_status (*quietly)(msprof_context*, msprof_status (*work)(void* user), void* user);

    /* As msprof_csv_reader.read, but reports nothing, and of a large file gives only the rows at a
     * few places from its start to its end, with meaningless line numbers. Gzip is read whole. */
    msprof_status (*sample_csv)(msprof_context*, msprof_source, const msprof_csv_column* columns,
                                size_t column_count, msprof_sink);
} msprof_preview;

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */
#endif
