/* shuffle/join/join_table.h: a hash table of a join's build records, with any number for each key.
 *
 * Each record is an entry, with its value after its key, so a unique key costs no more cache misses
 * than in any table. A slot leads to the key's newest record, and each record to the one before. It
 * is an sp_table, and is opened, cleared and searched as one; only adding and listing differ.
 */
#ifndef SPILL_SHUFFLE_JOIN_JOIN_TABLE_H
#define SPILL_SHUFFLE_JOIN_JOIN_TABLE_H

#include "shuffle/hash/runs.h"
#include "shuffle/hash/table.h"

/* A join table starts as a copy of this, and is then opened. */
extern const sp_table sp_join_table_blank;

/* The records must fit. The slots never grow here, so the table must have been cleared with an
 * expected count that covers all that it will get. */
void sp_join_table_add(sp_table *table, const sp_records *records);

/* A batch of a join's rows, by side. A value that is missing has a NULL ptr. */
typedef struct sp_joined {
    size_t count;
    spill_str keys[SP_BATCH_ROWS];
    spill_str values[2][SP_BATCH_ROWS];
} sp_joined;

/* A batch of probe records, and how far their output has come. Many threads may probe one table at
 * once. */
typedef struct sp_probe_batch {
    size_t side;            /* which side of the join the probe records are */
    bool keeps_unmatched;   /* a probe record with no match makes a row too */
    bool marks;             /* mark the build records that are matched */
    const sp_table *tables; /* one for each run; a partitioning of all zeroes has one run */
    sp_partitioning partitioning;
    sp_records records;
    size_t next;
    void *matches[SP_BATCH_ROWS]; /* each record's next match; at first, what sp_table_find gives */
} sp_probe_batch;

/* Fills `out` with the next joined rows, up to a batch. False if the probe records have no more. */
bool sp_join_table_probe(const sp_env *env, sp_probe_batch *probe, sp_joined *out);
/* Fills `out` with the next build records that no probe has marked, from *offset, which starts as
 * 0. side is the build side. False if there are no more. */
bool sp_join_table_unmatched(const sp_env *env, const sp_table *table, size_t side, size_t *offset,
                             sp_joined *out);

#endif
