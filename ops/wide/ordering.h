/* ops/wide/ordering.h: the fields by which sort, take_ordered and top order their rows. */
#ifndef SPILL_OPS_WIDE_ORDERING_H
#define SPILL_OPS_WIDE_ORDERING_H

#include "engine/run/stage.h"
#include "shuffle/sort/row_sorter.h"

/* Checks the fields to sort ds by, and copies them into the context's arena. name is for errors. */
SP_MUST_USE bool sp_ordering_make(spill_ds *ds, const char *name, const spill_order *by,
                                  size_t by_count, sp_ordering *ordering);

/* The functions below are for a dataset whose arguments are an sp_sort_spec. */
static inline const sp_ordering *sp_ordering_of(const spill_ds *ds)
{
    return &((const sp_sort_spec *)ds->def.args)->ordering;
}

/* Adds the ordering to the dataset's fingerprint. */
void sp_ordering_identify(spill_ds *ds);

/* Appends words such as " by field 0 descending of" to a description of the dataset. */
void sp_ordering_describe(const spill_ds *ds, sp_buffer *text);

#endif
