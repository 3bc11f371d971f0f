/* spill/actions.h: what runs a job. Each action zeroes its outputs on failure. */
#ifndef SPILL_ACTIONS_H
#define SPILL_ACTIONS_H

#include "transformations.h"

SPILL_BEGIN_DECLS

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

/* These give a row that lasts until spill_close or spill_keep_only, and fail on an empty dataset.
 * Never NULL. */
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

SPILL_END_DECLS

#endif
