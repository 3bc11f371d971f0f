/* spill.h: lazy datasets over files far larger than memory. docs/c-api.md is the guide.
 *
 * A context owns every dataset and cursor made from it, and copies what it is given.
 * Its first error sticks and later calls do nothing, so one check, on spill_close, covers a
 * program. No function returns a NULL context, dataset or cursor.
 *
 * One thread uses a context at a time. Callbacks run concurrently on the context's workers,
 * may be run again, and use only their own call, rows and batches.
 */
#ifndef SPILL_H
#define SPILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define SPILL_VERSION "0.1.0"

#define SPILL_KIB ((size_t)1 << 10)
#define SPILL_MIB ((size_t)1 << 20)
#define SPILL_GIB ((size_t)1 << 30)

typedef struct spill_ctx spill_ctx;
typedef struct spill_ds spill_ds;
typedef struct spill_cursor spill_cursor;
typedef struct spill_call spill_call;
typedef struct spill_row spill_row;
typedef struct spill_batch spill_batch;
typedef struct spill_accumulator spill_accumulator;

/* ---- Errors ---- */

typedef enum spill_status {
    SPILL_OK,
    SPILL_ERR_USAGE,    /* a wrong argument or type */
    SPILL_ERR_IO,       /* a file could not be opened, read or written */
    SPILL_ERR_MEMORY,   /* the job cannot run within the budget */
    SPILL_ERR_DATA,     /* a record past a limit, an overflow, an empty collection */
    SPILL_ERR_DAMAGED,  /* stored data failed its checksum */
    SPILL_ERR_CALLBACK, /* spill_fail was called */
    SPILL_ERR_CANCELLED,
    SPILL_ERR_CLOSED_PIPE, /* the output's reader went away */
} spill_status;

typedef struct spill_error {
    spill_status status;
    char message[1020];
} spill_error;

/* ---- Contexts ---- */

/* One pass of the workers over a dataset. */
typedef struct spill_stage {
    unsigned number; /* from 1, within the context */
    const char *name;
    bool finished;
    double seconds;
    uint64_t pieces;        /* the units of work */
    uint64_t pieces_done;   /* including those reused */
    uint64_t pieces_reused; /* found in a checkpoint */
    uint64_t rows_in;
    uint64_t rows_out;
    uint64_t bytes_read;
    uint64_t bytes_spilled;
    uint64_t peak_memory_bytes;
} spill_stage;

typedef enum spill_lz4 { SPILL_LZ4_AUTO, SPILL_LZ4_ALWAYS, SPILL_LZ4_NEVER } spill_lz4;

/* Zero means the default, in every field of every options struct. */
typedef struct spill_options {
    size_t memory_bytes;        /* at least 4 MiB; default: half of what is free */
    size_t reserved_bytes;      /* the part of memory_bytes that the caller keeps for itself */
    unsigned threads;           /* default: the cores that affinity and cgroup allow */
    const char *tmp_dir;        /* default: $TMPDIR unless it is in RAM, else /var/tmp */
    const char *checkpoint_dir; /* default: .spill */
    spill_lz4 lz4;              /* default: while the disk is the bottleneck */
    bool direct_io;             /* spill past the page cache even while it has room */
    bool no_io_uring;           /* use pread and pwrite */
    /* Called on the acting thread ten times a second, and once when each stage has finished. */
    void (*on_stage)(const spill_stage *stage, void *arg);
    void *on_stage_arg;
    /* Where to keep progress, for a later run of the same job to pick up. Default: nowhere. */
    const char *resume_dir;
    /* Told on the acting thread what was reused, what could not be, and what was recomputed. */
    void (*on_notice)(const char *message, void *arg);
    void *on_notice_arg;
} spill_options;

spill_ctx *spill_open_sized(const spill_options *options, size_t options_bytes);

/* options may be NULL. */
static inline spill_ctx *spill_open(const spill_options *options)
{
    return spill_open_sized(options, sizeof *options);
}

/* Frees everything, and reports the context's error. err may be NULL. */
spill_status spill_close(spill_ctx *ctx, spill_error *err);

/* Reports the context's error and leaves it in place. err may be NULL. */
spill_status spill_check(spill_ctx *ctx, spill_error *err);

/* Lets the context go on. Datasets made while it was failing stay unusable. */
void spill_clear_error(spill_ctx *ctx);

/* Where the checkpoints marked from now on are kept. */
void spill_set_checkpoint_dir(spill_ctx *ctx, const char *folder);

/* Fails the running action, or the next. Safe from any thread and from a signal handler. */
void spill_cancel(spill_ctx *ctx);

/* ---- Values ----
 *
 * Types are spelled as in Scala: Long (or Int), Double, Boolean, String, Unit, tuples,
 * Option[T] and List[T]. A record's fields are numbered from 0 with its tuples flattened:
 * "((Long, String), List[Double])" has three.
 */

/* Any bytes. ptr is never NULL, and the bytes are not NUL-terminated. */
typedef struct spill_str {
    const char *ptr;
    size_t len;
} spill_str;

typedef struct spill_value spill_value;

typedef struct spill_values {
    const spill_value *ptr;
    size_t count;
} spill_values;

typedef enum spill_value_kind {
    SPILL_VALUE_I64 = 1,
    SPILL_VALUE_F64,
    SPILL_VALUE_BOOL,
    SPILL_VALUE_BYTES,
    SPILL_VALUE_OPTION,
    SPILL_VALUE_LIST,
    SPILL_VALUE_FIELD,
    SPILL_VALUE_APPENDED,
} spill_value_kind;

/* One field on its way into the engine. Make it with the functions below. */
struct spill_value {
    spill_value_kind kind;
    union {
        int64_t i64;
        double f64;
        bool flag;
        spill_str bytes;
        spill_values items;
        struct {
            const spill_row *row;
            size_t index;
        } field;
    } as;
};

static inline spill_value spill_i64(int64_t number)
{
    spill_value value = {SPILL_VALUE_I64, {number}};
    return value;
}

static inline spill_value spill_f64(double number)
{
    spill_value value = {SPILL_VALUE_F64, {0}};
    value.as.f64 = number;
    return value;
}

static inline spill_value spill_bool(bool flag)
{
    spill_value value = {SPILL_VALUE_BOOL, {0}};
    value.as.flag = flag;
    return value;
}

static inline spill_value spill_bytes(const char *ptr, size_t len)
{
    spill_value value = {SPILL_VALUE_BYTES, {0}};
    value.as.bytes.ptr = ptr;
    value.as.bytes.len = len;
    return value;
}

static inline spill_value spill_cstr(const char *text)
{
    return spill_bytes(text, strlen(text));
}

/* A list, from its items' fields, one item after another. */
static inline spill_value spill_list(spill_values fields)
{
    spill_value value = {SPILL_VALUE_LIST, {0}};
    value.as.items = fields;
    return value;
}

static inline spill_value spill_some(spill_values fields)
{
    spill_value value = {SPILL_VALUE_OPTION, {0}};
    value.as.items = fields;
    return value;
}

static inline spill_value spill_none(void)
{
    spill_values nothing = {NULL, 0};
    return spill_some(nothing);
}

/* A field of a row, whatever its type. */
static inline spill_value spill_field(const spill_row *row, size_t index)
{
    spill_value value = {SPILL_VALUE_FIELD, {0}};
    value.as.field.row = row;
    value.as.field.index = index;
    return value;
}

/* The list that SPILL_APPEND has built for this field since the last emit. */
static inline spill_value spill_appended(void)
{
    spill_value value = {SPILL_VALUE_APPENDED, {0}};
    return value;
}

#define SPILL_VALUES(...)                                                                          \
    ((spill_values){(const spill_value[]){__VA_ARGS__},                                            \
                    sizeof((const spill_value[]){__VA_ARGS__}) / sizeof(spill_value)})

/* One field of a sort key. Strings order by their bytes, -0.0 before 0.0, NaN after all other
 * numbers, and None before Some. */
typedef struct spill_order {
    size_t field;
    bool descending;
} spill_order;

/* ---- Reading rows and batches ----
 *
 * Both are views, valid until the callback returns or the cursor advances. A wrong type or
 * index fails the job; the getter then gives zero or empty, and a column of them.
 */

int64_t spill_get_i64(const spill_row *row, size_t field);
double spill_get_f64(const spill_row *row, size_t field);
bool spill_get_bool(const spill_row *row, size_t field);
spill_str spill_get_bytes(const spill_row *row, size_t field);

/* The option's content, or NULL for None. */
const spill_row *spill_get_option(const spill_row *row, size_t field);

/* The list's items. Asking again for the same field starts that cursor over. */
spill_cursor *spill_get_list(const spill_row *row, size_t field);

size_t spill_batch_rows(const spill_batch *batch);
const int64_t *spill_column_i64(const spill_batch *batch, size_t field);
const double *spill_column_f64(const spill_batch *batch, size_t field);
const bool *spill_column_bool(const spill_batch *batch, size_t field);
const spill_str *spill_column_bytes(const spill_batch *batch, size_t field);

/* One row, for its lists and options. Valid until the next call on this batch. */
const spill_row *spill_batch_row(const spill_batch *batch, size_t index);

/* ---- Inside a callback ---- */

typedef void spill_row_fn(spill_call *call, const spill_row *in);
typedef bool spill_filter_fn(spill_call *call, const spill_row *in);
typedef void spill_batch_fn(spill_call *call, const spill_batch *in);
/* keep has one flag for each row, all false on entry. */
typedef void spill_batch_filter_fn(spill_call *call, const spill_batch *in, bool *keep);
/* Emits the one value that stands for a and b. Must be associative and commutative. */
typedef void spill_reduce_fn(spill_call *call, const spill_row *a, const spill_row *b);

/* A callback's output may depend on its input, params and reads_files, and on nothing else. */
typedef struct spill_fn_options {
    spill_values params;            /* numbers, booleans and strings, for spill_params */
    const char *const *reads_files; /* other files that it reads, ended by NULL */
    const char *version;            /* stands for its code, so checkpoints survive a rebuild */
    void *opaque;                   /* for spill_opaque; no later run reuses the result */
} spill_fn_options;

/* Copies one record to the output. False once the job has stopped. */
bool spill_emit(spill_call *call, spill_values fields);
#define SPILL_EMIT(call, ...) spill_emit(call, SPILL_VALUES(__VA_ARGS__))

/* Copies many records: one array for each field, which must be numbers, booleans or strings. */
bool spill_emit_columns(spill_call *call, size_t rows, const void *const *columns, size_t width);

/* Adds one item to the list for an output field; see spill_appended. It may outgrow memory. */
bool spill_append(spill_call *call, size_t field, spill_values item);
#define SPILL_APPEND(call, field, ...) spill_append(call, field, SPILL_VALUES(__VA_ARGS__))

/* Fails the job. The engine adds the operation and, where known, the file and line. */
__attribute__((format(printf, 2, 3))) void spill_fail(spill_call *call, const char *format, ...);

const spill_row *spill_params(spill_call *call);
void *spill_opaque(spill_call *call);

/* Private memory, charged to the budget. It starts zeroed and keeps its content from call to
 * call within one piece of input; asking for more may move it. NULL once the job has failed. */
void *spill_scratch(spill_call *call, size_t bytes);

/* ---- Accumulators: totals that callbacks add to, each time that they run ---- */

/* zero is a Long or a Double, and fixes the type. Callbacks get it through their opaque pointer. */
spill_accumulator *spill_accumulator_new(spill_ctx *ctx, spill_value zero);
/* call is NULL on the context's own thread. A Long that overflows fails the job. */
void spill_accumulate(spill_call *call, spill_accumulator *accumulator, spill_value amount);
spill_value spill_accumulated(const spill_accumulator *accumulator);
void spill_accumulator_reset(spill_accumulator *accumulator);

/* ---- Sources ----
 *
 * A path names a file, a folder, a glob, or several of those with commas between. A name that
 * exists is taken literally. In folders and globs, names that start with _ or . are skipped.
 *
 * Text may be compressed with gzip, zstd, lz4, bzip2 or xz, and be UTF-16 with its byte-order mark:
 * its first bytes tell. Such a file, or a stream, is one partition.
 */

/* Lines ended by LF, CRLF or CR, as String. "-" is standard input. As in Spark, a source refuses
 * such a hidden file even if it is named outright; only spill_text_files reads it. */
spill_ds *spill_text_file(spill_ctx *ctx, const char *path);
spill_ds *spill_text_files(spill_ctx *ctx, const char *const *paths, size_t count);

typedef struct spill_text_options {
    /* A name that iconv knows, for files without a byte-order mark. The default is UTF-8. */
    const char *encoding;
    bool refuses_hidden; /* as spill_text_file does */
} spill_text_options;

spill_ds *spill_text_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                 const spill_text_options *options, size_t options_bytes);

static inline spill_ds *spill_text_files_with(spill_ctx *ctx, const char *const *paths,
                                              size_t count, const spill_text_options *options)
{
    return spill_text_files_sized(ctx, paths, count, options, sizeof *options);
}

/* One (String, String) for each file: its file: URI, and all its bytes. */
spill_ds *spill_whole_text_files(spill_ctx *ctx, const char *path);

spill_ds *spill_whole_text_files_sized(spill_ctx *ctx, const char *path,
                                       const spill_text_options *options, size_t options_bytes);

static inline spill_ds *spill_whole_text_files_with(spill_ctx *ctx, const char *path,
                                                    const spill_text_options *options)
{
    return spill_whole_text_files_sized(ctx, path, options, sizeof *options);
}

/* What spill_save_as_object_file wrote, which must be of this type. */
spill_ds *spill_object_file(spill_ctx *ctx, const char *path, const char *type);

/* No records, and no partitions. */
spill_ds *spill_empty(spill_ctx *ctx, const char *type);

/* From start up to, not including, end, as Long. */
spill_ds *spill_range(spill_ctx *ctx, int64_t start, int64_t end, int64_t step);

/* Records from their fields, one record after another. partitions may be 0, for 2. */
spill_ds *spill_parallelize(spill_ctx *ctx, const char *type, spill_values fields,
                            size_t partitions);

/* ---- Tables: CSV and JSON, as records of the type Row ----
 *
 * A Row has two fields: its text, and a Long that stands for its file's header and separator.
 */

typedef enum spill_format {
    SPILL_FORMAT_CSV,
    SPILL_FORMAT_TSV, /* CSV whose separator is a tab unless its header says otherwise */
    SPILL_FORMAT_JSON_LINES,
    SPILL_FORMAT_JSON,  /* one array of objects */
    SPILL_FORMAT_LINES, /* no header and no quotes; by default, white space separates fields */
} spill_format;

/* Whether a quote at the start of a field opens a quoted one. */
typedef enum spill_quotes {
    SPILL_QUOTES_AUTO, /* always, but between tabs only where another quote plainly closes it */
    SPILL_QUOTES_ALWAYS,
    SPILL_QUOTES_NEVER,
} spill_quotes;

typedef struct spill_table_options {
    spill_format format;
    spill_quotes quotes;
    char separator; /* default: the comma, tab, semicolon or bar that the header has */
    bool no_header;
    bool no_title;         /* the first row is the header, whatever it looks like */
    bool allows_long_rows; /* more fields than the header has is a notice, not an error */
    size_t skip;           /* lines at the start of each file; any implies no_title */
    const char *encoding;
} spill_table_options;

spill_ds *spill_table_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                  const spill_table_options *options, size_t options_bytes);

/* options may be NULL. */
static inline spill_ds *spill_table_files(spill_ctx *ctx, const char *const *paths, size_t count,
                                          const spill_table_options *options)
{
    return spill_table_files_sized(ctx, paths, count, options, sizeof *options);
}

/* The Rows of a table behind HBase's REST server, such as "http://host:8080". Each is JSON, with a
 * "key" and the newest value of each "family:qualifier". */
spill_ds *spill_hbase_table(spill_ctx *ctx, const char *url, const char *table);

typedef struct spill_header {
    spill_format format; /* never TSV */
    char separator;
    size_t width;           /* without a header, that of the first row; 0 if there is none */
    const spill_str *names; /* NULL without a header */
    spill_str text;
} spill_header;

/* Reads the start of each file, and describes the first that is not empty. Lasts until spill_close.
 */
spill_header spill_header_of(spill_ds *table);

/* A column's number from 1, or 0. Letter case and outer spaces count only between two that fit. */
size_t spill_header_find(const spill_header *header, const char *name);

typedef enum spill_part {
    SPILL_PART_FIELD,  /* a String, or converted to a Long or a Double */
    SPILL_PART_RANK,   /* a field that is empty or a decimal number, as a String in its order */
    SPILL_PART_TEXT,   /* the whole row, as it is written */
    SPILL_PART_PADDED, /* likewise, with empty fields added to a short one */
    SPILL_PART_REST,   /* the fields that the step does not pick, each after a separator */
    SPILL_PART_VALUES, /* equal for rows with equal fields, however they are quoted or spaced */
    SPILL_PART_ORDER,  /* a Long that rises from row to row */
} spill_part;

typedef struct spill_column {
    const char *name; /* of a column, or a path of JSON keys with dots between */
    size_t number;    /* from 1: the field to take if none has the name */
    spill_part part;
    /* For the parts of several fields: a row of CSV is rewritten in this order and format, and must
     * have these columns. The default is its own. */
    const spill_header *under;
} spill_column;

/* Records of this type, with one field for each column. A field that is missing, or is not the
 * number that it must be, fails the job. Nothing is copied that need not be unescaped. */
spill_ds *spill_columns(spill_ds *rows, const char *type, const spill_column *columns,
                        size_t count);

/* ---- Transformations: all lazy ---- */

typedef enum spill_fn_kind {
    SPILL_FN_MAP,
    SPILL_FN_FLAT_MAP,
    SPILL_FN_MAP_BATCHES,
    SPILL_FN_FILTER,
    SPILL_FN_FILTER_BATCHES,
    SPILL_FN_FOREACH,
    SPILL_FN_REDUCE,
    SPILL_FN_REDUCE_BY_KEY,
} spill_fn_kind;

/* What the inline functions below call. type is the output's, where the kind leaves it open. */
spill_ds *spill_apply(spill_ds *ds, spill_fn_kind kind, void (*fn)(void), const char *type,
                      const spill_fn_options *options, size_t options_bytes);

/* fn emits exactly one record. options may be NULL, here and below. */
static inline spill_ds *spill_map(spill_ds *ds, spill_row_fn *fn, const char *type,
                                  const spill_fn_options *options)
{
    return spill_apply(ds, SPILL_FN_MAP, (void (*)(void))fn, type, options, sizeof *options);
}

/* fn emits any number of records. */
static inline spill_ds *spill_flat_map(spill_ds *ds, spill_row_fn *fn, const char *type,
                                       const spill_fn_options *options)
{
    return spill_apply(ds, SPILL_FN_FLAT_MAP, (void (*)(void))fn, type, options, sizeof *options);
}

/* map or flat_map by column. The output must not depend on where batches begin and end. */
static inline spill_ds *spill_map_batches(spill_ds *ds, spill_batch_fn *fn, const char *type,
                                          const spill_fn_options *options)
{
    return spill_apply(ds, SPILL_FN_MAP_BATCHES, (void (*)(void))fn, type, options,
                       sizeof *options);
}

static inline spill_ds *spill_filter(spill_ds *ds, spill_filter_fn *fn,
                                     const spill_fn_options *options)
{
    return spill_apply(ds, SPILL_FN_FILTER, (void (*)(void))fn, NULL, options, sizeof *options);
}

static inline spill_ds *spill_filter_batches(spill_ds *ds, spill_batch_filter_fn *fn,
                                             const spill_fn_options *options)
{
    return spill_apply(ds, SPILL_FN_FILTER_BATCHES, (void (*)(void))fn, NULL, options,
                       sizeof *options);
}

/* Records of this type, made of these fields of the input's. It copies nothing. */
spill_ds *spill_select(spill_ds *ds, const char *type, const size_t *fields, size_t count);

spill_ds *spill_union(spill_ds *first, spill_ds *second);
spill_ds *spill_distinct(spill_ds *ds);

/* The records of left that are not in right. Left's repeats are kept. */
spill_ds *spill_subtract(spill_ds *left, spill_ds *right);

/* The pairs of left whose key is not a key of right. */
spill_ds *spill_subtract_by_key(spill_ds *left, spill_ds *right);

/* What the two above leave out: the records of left that are in right, or whose key is. */
spill_ds *spill_restrict(spill_ds *left, spill_ds *right);
spill_ds *spill_restrict_by_key(spill_ds *left, spill_ds *right);

/* The records whose first field, a Long, is or is not among the numbers, in their own order. It
 * shuffles only the numbers, and is quick if that field rises, as a position does. */
spill_ds *spill_sift(spill_ds *numbered, spill_ds *numbers, bool keeps_matches);

/* The records that are in both, once each. */
spill_ds *spill_intersection(spill_ds *left, spill_ds *right);

typedef enum spill_join_kind {
    SPILL_JOIN_INNER, /* (K, (V, W)) */
    SPILL_JOIN_LEFT,  /* (K, (V, Option[W])) */
    SPILL_JOIN_RIGHT, /* (K, (Option[V], W)) */
    SPILL_JOIN_FULL,  /* (K, (Option[V], Option[W])) */
} spill_join_kind;

spill_ds *spill_join(spill_ds *left, spill_ds *right, spill_join_kind kind);

/* (K, List[V]), each key's values in the input's order. A group may be larger than memory. */
spill_ds *spill_group_by_key(spill_ds *pairs);

/* (K, (List[V], List[W])), for each key of either side. */
spill_ds *spill_cogroup(spill_ds *left, spill_ds *right);

/* Stable, by the first of these fields that differs. Equal keys share a partition. */
spill_ds *spill_sort(spill_ds *ds, const spill_order *by, size_t by_count);

/* The first count records of that sort, without sorting the rest. */
spill_ds *spill_take_ordered(spill_ds *ds, const spill_order *by, size_t by_count, uint64_t count);

/* Sums of Longs are exact, and fail only if the total does not fit. */
typedef enum spill_combiner {
    SPILL_SUM = 1,
    SPILL_MIN,
    SPILL_MAX,
    SPILL_MIN_OR_NAN, /* as math.min: a NaN wins, where SPILL_MIN takes it for the greatest */
} spill_combiner;

/* Combines the values under each key, every field with the same combiner. */
spill_ds *spill_reduce_by_key(spill_ds *pairs, spill_combiner combiner);

/* The same with one combiner for each field of the value. */
spill_ds *spill_reduce_by_key_fields(spill_ds *pairs, const spill_combiner *combiners,
                                     size_t count);

/* Of each key's values, which start with a Long such as a position, the one in which it is least.
 */
spill_ds *spill_earliest_by_key(spill_ds *pairs);

static inline spill_ds *spill_reduce_by_key_with(spill_ds *pairs, spill_reduce_fn *fn,
                                                 const spill_fn_options *options)
{
    return spill_apply(pairs, SPILL_FN_REDUCE_BY_KEY, (void (*)(void))fn, NULL, options,
                       sizeof *options);
}

/* A fold that need not be associative: within a partition, add sees the values in order. */
typedef struct spill_fold {
    const char *type;       /* of a total */
    spill_values zero;      /* the fields of the first total */
    spill_row_fn *start;    /* or else, as in combineByKey: emits one from the first value */
    spill_reduce_fn *add;   /* emits a total from a total and a value */
    spill_reduce_fn *merge; /* emits a total from those of two partitions */
} spill_fold;

spill_ds *spill_aggregate_by_key_sized(spill_ds *pairs, spill_fold fold,
                                       const spill_fn_options *options, size_t options_bytes);

/* (K, the fold's type). Each key starts once in each partition that has it. */
static inline spill_ds *spill_aggregate_by_key(spill_ds *pairs, spill_fold fold,
                                               const spill_fn_options *options)
{
    return spill_aggregate_by_key_sized(pairs, fold, options, sizeof *options);
}

/* These results may be larger than memory, so they too are datasets, to scan or write. */
spill_ds *spill_count_by_key(spill_ds *pairs);
spill_ds *spill_count_by_value(spill_ds *ds);
spill_ds *spill_take(spill_ds *ds, uint64_t count);

/* The records with the largest values in a field, largest first, ties in ascending order. */
spill_ds *spill_top(spill_ds *ds, size_t field, uint64_t count);

/* (K, Long): about how many distinct values each key has, with this relative standard error. */
spill_ds *spill_count_approx_distinct_by_key(spill_ds *pairs, double relative_error);

/* Joins neighbouring partitions, so that there are at most so many. */
spill_ds *spill_coalesce(spill_ds *ds, size_t partitions);

/* Divides the records evenly among so many partitions, and keeps their order. */
spill_ds *spill_repartition(spill_ds *ds, size_t partitions);

/* One List[T] for each partition, even an empty one. It may be larger than memory. */
spill_ds *spill_glom(spill_ds *ds);

/* (T, Long): each record with its partition's number, its position, or an id from both. */
spill_ds *spill_zip_with_partition(spill_ds *ds);
spill_ds *spill_zip_with_index(spill_ds *ds);
spill_ds *spill_zip_with_unique_id(spill_ds *ds);

/* (T, U), by position. The two must have partitions of the same number and sizes. */
spill_ds *spill_zip(spill_ds *first, spill_ds *second);

/* (T, U), for every record of first with every record of second. */
spill_ds *spill_cartesian(spill_ds *first, spill_ds *second);

/* Each record fraction times on average: with replacement any number, and otherwise 0 or 1. */
spill_ds *spill_sample(spill_ds *ds, bool with_replacement, double fraction, uint64_t seed);

/* Fills parts with count datasets, among which the records fall in proportion to the weights. */
void spill_random_split(spill_ds *ds, const double *weights, size_t count, uint64_t seed,
                        spill_ds **parts);

/* count records, in random order; without replacement, all of them if there are fewer. */
spill_ds *spill_take_sample(spill_ds *ds, bool with_replacement, uint64_t count, uint64_t seed);

/* Runs a program once for each partition, with no shell: the records go in as lines, printed as
 * Scala prints them, and its lines come out as Strings. argv is ended by NULL. */
spill_ds *spill_pipe(spill_ds *ds, const char *const *argv);

/* A range or shuffle again with this many partitions, or a text file with at least as many. */
spill_ds *spill_with_partitions(spill_ds *ds, size_t partitions);

/* ---- Marks: each returns the dataset that it was given ---- */

/* Keeps what actions compute of ds, in memory while there is room and then on disk. */
spill_ds *spill_persist(spill_ds *ds);

/* Drops what is kept of ds, its shuffle included. */
spill_ds *spill_unpersist(spill_ds *ds);

/* The next action stores ds durably and cuts its lineage. A later run with the same code and
 * inputs reuses whatever was stored. label may be NULL. */
spill_ds *spill_checkpoint(spill_ds *ds, const char *label);

/* The same for this context alone, in its scratch space. */
spill_ds *spill_local_checkpoint(spill_ds *ds);

/* A stored checkpoint, whatever has become of its inputs and whichever build wrote it. id is its
 * label, or the start of its folder's name, in the checkpoint folder; or that folder's path. */
spill_ds *spill_checkpoint_file(spill_ctx *ctx, const char *id);

/* ---- Actions: each zeroes its outputs on failure ---- */

spill_status spill_count(spill_ds *ds, uint64_t *count);

/* The true value is from low to high, with this confidence. An exact one has a confidence of 1. */
typedef struct spill_estimate {
    double mean;
    double confidence;
    double low;
    double high;
} spill_estimate;

/* These count for at most so many seconds, and estimate what they have not reached. The second
 * runs at once too, and gives (T, (Double, Double, Double, Double)), as in spill_estimate. */
spill_status spill_count_approx(spill_ds *ds, double seconds, double confidence,
                                spill_estimate *estimate);
spill_ds *spill_count_by_value_approx(spill_ds *ds, double seconds, double confidence);

/* By HyperLogLog, with this relative standard error. */
spill_status spill_count_approx_distinct(spill_ds *ds, double relative_error, uint64_t *count);

typedef struct spill_statistics {
    uint64_t count;
    double sum;
    double mean;
    double variance; /* of the population: divided by count */
    double min;
    double max;
} spill_statistics;

/* These are for datasets of Long or Double. */
spill_status spill_stats(spill_ds *numbers, spill_statistics *stats);
/* edges has buckets + 1 rising numbers. A bucket holds its lower edge, and the last both. */
spill_status spill_histogram(spill_ds *numbers, const double *edges, size_t buckets,
                             uint64_t *counts);

/* These give a row that lasts until spill_close, and fail on an empty dataset. Never NULL. */
const spill_row *spill_first(spill_ds *ds);
const spill_row *spill_reduce(spill_ds *ds, spill_combiner combiner);

static inline const spill_row *spill_reduce_with(spill_ds *ds, spill_reduce_fn *fn,
                                                 const spill_fn_options *options)
{
    return spill_first(
        spill_apply(ds, SPILL_FN_REDUCE, (void (*)(void))fn, NULL, options, sizeof *options));
}

const spill_row *spill_aggregate_sized(spill_ds *ds, spill_fold fold,
                                       const spill_fn_options *options, size_t options_bytes);

/* Folds each partition from the zero, and then merges their totals in order, from the zero too. */
static inline const spill_row *spill_aggregate(spill_ds *ds, spill_fold fold,
                                               const spill_fn_options *options)
{
    return spill_aggregate_sized(ds, fold, options, sizeof *options);
}

/* Calls fn for each record, concurrently. For side effects in order, use a cursor. */
static inline spill_status spill_foreach(spill_ds *ds, spill_row_fn *fn,
                                         const spill_fn_options *options)
{
    uint64_t none;
    return spill_count(
        spill_apply(ds, SPILL_FN_FOREACH, (void (*)(void))fn, NULL, options, sizeof *options),
        &none);
}

/* Spark's collect, as a cursor that computes a little ahead of its reader. */
spill_cursor *spill_scan(spill_ds *ds);

/* NULL at the end and on error, so check the context before trusting what came. */
const spill_row *spill_next(spill_cursor *cursor);

/* Releases a cursor's data before its end. */
void spill_cursor_stop(spill_cursor *cursor);

/* One line for each record, in the format that the name's extension says; one of .gz, .zst, .lz4,
 * .bz2 and .xz after that compresses it. The file appears whole or not at all, and may be one of
 * the inputs. "-" is standard output. */
spill_status spill_write(spill_ds *ds, const char *path);

typedef enum spill_write_format {
    SPILL_WRITE_BY_NAME,
    /* Any other name. Tabs separate the fields and each keeps its bytes, so this also suits Strings
     * that are lines of another format already. */
    SPILL_WRITE_TEXT,
    /* .csv and .tsv. Fields are quoted where they need it, under their names if they have any. */
    SPILL_WRITE_CSV,
    SPILL_WRITE_TSV,
    SPILL_WRITE_JSON_LINES, /* .jsonl and .ndjson */
} spill_write_format;

typedef struct spill_write_options {
    spill_write_format format; /* the name still says whether to compress */
    char separator;            /* of CSV, in place of the comma */
    spill_str header; /* the first line as it is to be written, without its end; replaces names */
} spill_write_options;

spill_status spill_write_sized(spill_ds *ds, const char *path, const spill_write_options *options,
                               size_t options_bytes);

static inline spill_status spill_write_with(spill_ds *ds, const char *path,
                                            const spill_write_options *options)
{
    return spill_write_sized(ds, path, options, sizeof *options);
}

/* A new folder with a part file for each partition, records printed as Scala prints them. */
spill_status spill_save_as_text_file(spill_ds *ds, const char *folder);

/* A new folder with a part file for each partition, typed and checksummed. */
spill_status spill_save_as_object_file(spill_ds *ds, const char *folder);

/* ---- Questions: none runs a stage ---- */

const char *spill_type(const spill_ds *ds);
spill_status spill_num_partitions(spill_ds *ds, size_t *count);

/* Whether an action has completed the checkpoint, and whether it found all of it in place. */
bool spill_is_checkpointed(const spill_ds *ds);
bool spill_checkpoint_reused(const spill_ds *ds);

/* The stages that an action on ds would run. Valid until the next call; empty on failure. */
const char *spill_explain(spill_ds *ds);

/* Likewise the lineage: as indented text, or as a graph in Graphviz's DOT language. */
const char *spill_debug_string(spill_ds *ds);
const char *spill_explain_dot(spill_ds *ds);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
