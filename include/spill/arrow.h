/* spill/arrow.h: datasets from and to Arrow's C stream interface. It needs no Arrow library. */
#ifndef SPILL_ARROW_H
#define SPILL_ARROW_H

#include "context.h"

SPILL_BEGIN_DECLS

/* The ABI that the Arrow specification defines, under the guards that all its users share. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Reads the whole stream now, and stores it in the context's scratch space as one partition. It
 * releases the stream, even on failure. The columns must match the fields of the type, in order. If
 * type is NULL it is inferred from the schema, with an Option for each nullable column. */
spill_ds *spill_import_arrow(spill_ctx *ctx, struct ArrowArrayStream *stream, const char *type);

typedef struct spill_arrow_options {
    bool binary; /* Strings become binary; otherwise one that is not UTF-8 fails the job */
} spill_arrow_options;

spill_status spill_export_arrow_sized(spill_ds *ds, struct ArrowArrayStream *out,
                                      const spill_arrow_options *options, size_t options_bytes);

/* Does what spill_scan does, as an Arrow stream. The consumer owns the arrays: they are outside the
 * budget, and may outlive the context. Any thread may read the stream, but meanwhile the program
 * may use the context only for other Arrow streams. The stream may be released at any time, and
 * reading it fails once the context is closed.
 *
 * Even a failure gives a stream, which then reports the error. out->release is NULL only if the
 * context never opened, or malloc failed. options may be NULL.
 */
static inline spill_status spill_export_arrow(spill_ds *ds, struct ArrowArrayStream *out,
                                              const spill_arrow_options *options)
{
    return spill_export_arrow_sized(ds, out, options, sizeof *options);
}

SPILL_END_DECLS

#endif
