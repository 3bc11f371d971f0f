/* shuffle/join/mates.h: one side of a join as a table of whole records, and the other's way past it.
 *
 * Each record is an entry, with its value after its key, so a unique key costs no more cache
 * misses than in any table. A slot leads to the key's newest record, and each to the one before.
 * In all but adding and listing, it is a table like any other.
 */
#ifndef SPILL_SHUFFLE_JOIN_MATES_H
#define SPILL_SHUFFLE_JOIN_MATES_H

#include "shuffle/hash/runs.h"
#include "shuffle/hash/table.h"

/* What such a table starts as. */
extern const sp_table sp_mates_blank;

/* The records must fit, and the table have been emptied for all that it will get. */
void sp_mates_add(sp_table *table, const sp_records *records);

/* A batch of a join's rows, by side. A value that is missing has a NULL ptr. */
typedef struct sp_joined {
    size_t count;
    spill_str keys[SP_BATCH_ROWS];
    spill_str values[2][SP_BATCH_ROWS];
} sp_joined;

/* Records on their way past a table. Many threads may pass one table at once. */
typedef struct sp_passing {
    size_t side;            /* theirs; the table's is the other */
    bool keeps_lone;        /* a record without a mate makes a row too */
    bool marks;             /* for sp_mates_lone */
    const sp_table *tables; /* one for each run of cut; all zeroes make one run */
    sp_cut cut;
    sp_records records;
    size_t next;
    void *mates[SP_BATCH_ROWS]; /* as sp_table_find sets them */
} sp_passing;

/* Each fills out, within the env's sizes of a batch, and is false if there are no more rows. */
bool sp_mates_pass(const sp_env *env, sp_passing *passing, sp_joined *out);
/* Lists the records that nothing has marked, from *place, which starts as 0. side is theirs. */
bool sp_mates_lone(const sp_env *env, const sp_table *table, size_t side, size_t *place,
                   sp_joined *out);

#endif
