/* ops/wide/external_sort.h: the external merge sort, which is behind sort, top and the groupings.
 *
 * THE PROBLEM. The rows may not fit in memory, the sort must be stable, and all the workers should
 * share the final merge. The usual way to share it is to sample the keys and partition by range,
 * but that reads the input twice and suffers from skew.
 *
 * THE METHOD. Each row becomes an item whose key bytes compare as the row should. Each worker fills
 * a buffer with items, radix-sorts it and writes it as a sorted run. If there are too many runs for
 * one merge, some are merged beforehand. A run is stored in small slices, and the last key of each
 * full slice is also stored apart, as a fence key. One task merges just the fence keys. That gives
 * the forecast: the order in which a merge will need the slices, and for each piece one slice of
 * every run at which to start. Each piece then merges its own range of the output with a loser
 * tree.
 *
 * AN EXAMPLE. Two runs have slices of two items, and the output is to be two pieces of five.
 *
 *     run A    [1 4] [6 9] [11]      fence keys 4, 9
 *     run B    [2 3] [5 7] [8]       fence keys 3, 7
 *
 * The fence keys merge as 3 4 7 9. So after the first slice of each run, a merge needs the slices
 * [5 7], [6 9], [8] and [11], in that order. The second piece begins at rank 5, counting from 0.
 * At most 4 items come up to fence key 3, so it can skip [2 3]. Up to fence key 4 there might be 6,
 * for all that the fences tell, so it cannot skip [1 4]. It starts with [1 4] and [5 7], knowing
 * that it skipped 2 items. It discards 1 4 5, counting them as ranks 2 to 4, and outputs from 6 on.
 *
 * INVARIANTS. Items are ordered by key, then by tag, then by run. The tag comes from the input and
 * the piece, so ties stay in the input's order whichever worker read them. Only neighbouring runs
 * are merged early, which keeps the order within a piece. All the runs of a sort are in one store,
 * and have one slice size.
 *
 * THE FILES.
 *
 *     ops/wide/external_sort.c      the stages that make the runs and the forecast
 *     ops/wide/sort.c               the sort operator; top.c keeps only the first rows
 *     ops/wide/key_sort.h           sorts by hash, for groups, joins and reductions in order
 *     shuffle/sort/row_sorter.h     one worker's rows into a sorter, encoded by sort_key.h
 *     shuffle/sort/sorter.h         makes runs with radix.h, and merges them early
 *     shuffle/sort/sorted_run.h     the stored form of items, slices and fence keys
 *     shuffle/sort/forecast.h       the forecast, and a cursor that merges with loser_tree.h
 */
#ifndef SPILL_OPS_WIDE_EXTERNAL_SORT_H
#define SPILL_OPS_WIDE_EXTERNAL_SORT_H

#include "engine/run/stage.h"
#include "ops/wide/reducer.h"
#include "shuffle/sort/row_sorter.h"

/* A tag's top bit says which input the item is from. The rest is twice the piece's number. */
enum { SP_TAG_SIDE_SHIFT = 31 };

/* The first member of a step's state. */
typedef struct sp_external_sort {
    const sp_sort_spec *specs; /* one for each input; if NULL, the dataset's arguments */
    /* If set, the first values of each key in each piece are folded before they are sorted. */
    const sp_reduction *reduction;
    /* The sorted runs in the form that a dataset keeps: an sp_runs with a single run, whose parts
     * are the `first` and `pages` of each sorted run in turn. */
    sp_runs *kept;
    sp_journal *journal; /* or NULL; its store is held */
    sp_sorted_runs runs;
    sp_sequence size; /* the rows and bytes of all the runs */
    sp_forecast *forecast;
} sp_external_sort;

/* Called while planning. Looks for runs that an earlier process completed. If it finds them,
 * sp_external_sort_needs_input is false. */
SP_MUST_USE bool sp_external_sort_recall(sp_step *step);
bool sp_external_sort_needs_input(const sp_step *step);

/* What the sort needs of an input. Its order matters unless rows that tie are equal. */
unsigned sp_external_sort_needs(const sp_step *step, size_t side);
/* An operator's plan and release methods. This plan reuses the runs of an earlier action. */
bool sp_external_sort_plan(sp_step *step);
void sp_external_sort_release(sp_step *step);

/* Sorts the inputs, unless their runs were kept, and sets runs and size. */
SP_MUST_USE bool sp_external_sort_make_runs(sp_step *step);

/* How many pieces to divide the merge into. For fixed pieces this depends on the data alone. */
size_t sp_external_sort_pieces(const sp_step *step);

/* Makes the forecast, gives the step a piece for each start, and keeps the runs for later
 * actions. */
SP_MUST_USE bool sp_external_sort_forecast(sp_step *step, sp_merge_starts starts);

#endif
