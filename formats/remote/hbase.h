/* formats/remote/hbase.h: an HBase table, through the scanners of its REST server.
 *
 * A row is a line of JSON: its "key", and the newest value of each "family:qualifier". A piece is
 * one region's range of keys.
 */
#ifndef SPILL_FORMATS_REMOTE_HBASE_H
#define SPILL_FORMATS_REMOTE_HBASE_H

#include "base/buffer.h"
#include "partition/stream.h"

typedef struct sp_hbase_table {
    const char *url;  /* the table's, encoded */
    const char *name; /* the same without what may be secret */
    size_t regions;
    const char **bounds; /* regions + 1 keys in base64, of which the first and last are empty */
} sp_hbase_table;

/* Asks nothing of the server. These allocate in arena. */
SP_MUST_USE bool sp_hbase_name(sp_env *env, sp_arena *arena, sp_hbase_table *table,
                               const char *server, const char *name);
SP_MUST_USE bool sp_hbase_find_regions(sp_env *env, sp_arena *arena, sp_hbase_table *table);

/* Borrows table. It needs a share of the memory. */
SP_MUST_USE sp_stream *sp_hbase_stream(sp_env *env, const sp_hbase_table *table);

#endif
