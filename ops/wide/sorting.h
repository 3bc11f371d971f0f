/* ops/wide/sorting.h: what the operators that sort share: the stages that make sorted runs, and the
 * schedule by which their pieces merge them.
 *
 * The arguments of such a dataset are one sp_ranking for each input. An item's tag is from its
 * piece, so ties are in the input's order whichever worker read them.
 */
#ifndef SPILL_OPS_WIDE_SORTING_H
#define SPILL_OPS_WIDE_SORTING_H

#include "engine/run/stage.h"
#include "shuffle/sort/ranker.h"

/* The tag's top bit is the input. */
enum { SP_TAG_SIDE_SHIFT = 31 };

/* The first member of a step's state. */
typedef struct sp_sorting {
    sp_runs *kept;       /* in one run, whose parts are each sorted run's first slice and pages */
    sp_journal *journal; /* or NULL; its store is held */
    sp_sorted_runs runs;
    sp_sequence size; /* the rows and bytes of all */
    sp_schedule *schedule;
} sp_sorting;

/* For a constructor: checks and copies the fields to sort by. */
SP_MUST_USE bool sp_ordering_make(spill_ds *ds, const char *name, const spill_order *by,
                                  size_t by_count, sp_ordering *ordering);
void sp_ordering_identify(spill_ds *ds);
void sp_ordering_describe(const spill_ds *ds, sp_buffer *text);

/* For a plan: finds the journal, if an earlier run has completed it. */
SP_MUST_USE bool sp_sorting_recall(sp_step *step);

/* An operator's methods. With the first, later actions use the same runs. */
bool sp_sorting_plan(sp_step *step);
void sp_sorting_release(sp_step *step);

/* Sorts the inputs, unless their runs were kept, and sets runs and size. */
SP_MUST_USE bool sp_sorting_fill(sp_step *step);

/* How many pieces to make. For a placed step this depends on the data alone. */
size_t sp_sorting_pieces_wanted(const sp_step *step);

/* Keeps the runs, and gives the step a piece for each stop. */
SP_MUST_USE bool sp_sorting_schedule(sp_step *step, sp_stops stops);

#endif
