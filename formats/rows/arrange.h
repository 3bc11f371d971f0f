/* formats/rows/arrange.h: whole Rows as text, under a header that may not be their own. */
#ifndef SPILL_FORMATS_ROWS_ARRANGE_H
#define SPILL_FORMATS_ROWS_ARRANGE_H

#include "formats/rows/picker.h"

/* Starts as all zeroes but for the first four. */
typedef struct sp_arranger {
    spill_part part;
    const spill_header *under; /* or NULL */
    const sp_selector *picked; /* what SPILL_PART_REST leaves out */
    size_t picked_count;

    /* Worked out for the rows of one layout. */
    bool is_planned;
    int64_t id;
    bool in_place;       /* no field moves, or has to be written otherwise */
    sp_buffer positions; /* for each column of the header, the row's */
} sp_arranger;

/* Sets texts[first] up to texts[end], which may be in arena. Gives end, or the row that failed. */
size_t sp_arrange(sp_arranger *arranger, sp_picker *picker, sp_arena *arena, size_t first,
                  size_t end, spill_str *texts);
void sp_arranger_release(sp_env *env, sp_arranger *arranger);

#endif
