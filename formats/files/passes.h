/* formats/files/passes.h: reads by offset, for inputs that can only be decoded from start to end.
 *
 * A pass is a decoder, and a window on what it has given. The workers on the pieces of one input
 * share a pass. Whichever needs text that is not there yet decodes it, and so leaves the pieces
 * before its own ready for the others: decoding overlaps with the work, and needs no thread of its
 * own. Nobody waits for a reader, so there is no deadlock.
 *
 * A piece that every pass has left behind starts another. An input that keeps being started again
 * is decoded a last time, and kept whole.
 */
#ifndef SPILL_FORMATS_FILES_PASSES_H
#define SPILL_FORMATS_FILES_PASSES_H

#include "formats/files/splits.h"

typedef struct sp_passes sp_passes;

/* One reader's place in a pass. Starts as all zeroes, and must not move. */
typedef struct sp_place {
    const sp_input *input; /* NULL unless it has one */
    struct sp_pass *pass;  /* NULL past the input's end */
    struct sp_place *next;
    uint64_t offset; /* it may read from here on, and a little before */
    bool follows;    /* that offset moves on with each read */
} sp_place;

/* Serves these inputs, and sets their passes. Allocates in arena. */
SP_MUST_USE bool sp_passes_make(sp_env *env, sp_arena *arena, sp_inputs *inputs,
                                sp_scratch *scratch);
/* Frees the passes that have no reader. Accepts NULL. */
void sp_passes_end(sp_env *env, sp_passes *passes);

/* May wait for the turn, if the decoder is large. An open-ended piece from 0 has its own pass. */
SP_MUST_USE bool sp_place_take(sp_env *env, sp_place *place, const sp_split *split);
void sp_place_leave(sp_env *env, sp_place *place);

bool sp_place_reaches(const sp_place *place, const sp_input *input, uint64_t offset);

/* Gives what is at hand from an offset that the place reaches, which is nothing only at the end. */
SP_MUST_USE bool sp_place_read(sp_env *env, sp_place *place, void *data, size_t bytes,
                               uint64_t offset, size_t *got);

#endif
