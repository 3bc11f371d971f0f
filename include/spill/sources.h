/* spill/sources.h: where datasets begin.
 *
 * A path names a file, a folder, a glob, or several of those with commas between. A name that
 * exists is taken literally. In folders and globs, names that start with _ or . are skipped.
 *
 * Text may be compressed with gzip, zstd, lz4, bzip2 or xz, and be UTF-16 with its byte-order mark:
 * this is detected from its first bytes. Such a file, or a stream, is one partition.
 */
#ifndef SPILL_SOURCES_H
#define SPILL_SOURCES_H

#include "values.h"

SPILL_BEGIN_DECLS

/* A String for each line, which may end with LF, CRLF or CR. "-" is standard input. As in Spark,
 * sources refuse a file whose name starts with _ or . even if the path names it directly.
 * spill_text_files is the exception, and reads it. */
spill_ds *spill_text_file(spill_ctx *ctx, const char *path);
spill_ds *spill_text_files(spill_ctx *ctx, const char *const *paths, size_t count);

typedef struct spill_text_options {
    /* A name that iconv knows, for files without a byte-order mark. The default is UTF-8.
     * "latin1=utf-8" names one for each of two paths. */
    const char *encoding;
    bool refuses_hidden; /* refuse a name that starts with _ or ., as spill_text_file does */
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

/* Reads what spill_save_as_object_file wrote, whose records must be of this type. */
spill_ds *spill_object_file(spill_ctx *ctx, const char *path, const char *type);

/* No records, and no partitions. */
spill_ds *spill_empty(spill_ctx *ctx, const char *type);

/* From start up to, not including, end, as Long. */
spill_ds *spill_range(spill_ctx *ctx, int64_t start, int64_t end, int64_t step);

/* Makes a dataset from values: the fields of the first record, then those of the second, and so on.
 * If partitions is 0, there are 2. */
spill_ds *spill_parallelize(spill_ctx *ctx, const char *type, spill_values fields,
                            size_t partitions);

SPILL_END_DECLS

#endif
