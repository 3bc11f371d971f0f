/* script/run/machine.h: what one thread needs to run nodes.
 *
 * A value is an array of columns, one for each field of its type, that nobody changes. Values live
 * in scratch memory, which is a stack: releasing a mark frees all that came after it, and runs
 * the clean-ups that were registered since. So a failure can jump straight back to sp_try, and
 * nothing here returns NULL.
 *
 * Batches are an optimisation that may be taken back. Work without effects that fails, or would
 * need too much memory, is tried again on fewer rows, down to one row and one item at a time,
 * which is exactly Scala's order. Thus no kernel has to know which row fails first.
 */
#ifndef SPILL_SCRIPT_RUN_MACHINE_H
#define SPILL_SCRIPT_RUN_MACHINE_H

#include <stdio.h>

#include "partition/rows.h"
#include "script/core/node.h"

enum { SP_LIST_CURSORS = 3 };

typedef struct sp_mark {
    struct sp_stack_page *page;
    char *next;
    size_t used_bytes;
    struct sp_cleanup *cleanups;
} sp_mark;

/* A place in a stored list, whose store it holds. */
typedef struct sp_list_cursor {
    sp_row_reader *reader;
    const sp_type *item;
    sp_stored_list list;
    const sp_batch *batch;
    uint64_t first; /* the index of the batch's first row */
} sp_list_cursor;

typedef struct sp_machine {
    sp_env *env;
    spill_ctx *ctx;
    struct sp_driver *driver; /* NULL on a worker */
    FILE *printed;
    void *parsed; /* that of the batch that it is working on: see partition/batch.h */
    jmp_buf *escape;

    bool retryable;   /* what is running has no effects, and may be tried again */
    bool batched;     /* it has worked on several items at once */
    bool out_of_room; /* it gave up for lack of room */
    bool hit_limit;   /* it failed where Scala would not, so no Try may catch that */
    size_t chunk_rows;
    size_t ceiling_bytes;
    size_t strings_made; /* rises whenever strings may have been put in scratch memory */

    sp_store *lists; /* for those that outgrow memory; made on first use */
    sp_mark top;
    char *end;
    struct sp_stack_page *spare_pages;
    sp_buffer spare_builders;
    sp_buffer text;
    sp_buffer accumulator_deltas; /* for accumulators, once the work has succeeded */
    sp_list_cursor cursors[SP_LIST_CURSORS];
    size_t next_cursor;
    struct sp_thread_cache *caches;
    uint64_t random;
} sp_machine;

sp_machine sp_machine_start(sp_env *env, spill_ctx *ctx);
void sp_machine_end(sp_machine *m);

/* False if work failed or was out_of_room out, in which case its scratch memory is released. */
SP_MUST_USE bool sp_try(sp_machine *m, void (*work)(void *arg), void *arg);

/* The cause is in env. */
_Noreturn void sp_escape(sp_machine *m);

#define sp_must(m, ok) (SP_RARELY(!(ok)) ? sp_escape(m) : (void)0)

/* Asks to be run on fewer rows. */
_Noreturn void sp_retry_smaller(sp_machine *m);

void *sp_temporary_on_new_page(sp_machine *m, size_t bytes);

/* Padded, and not zeroed. */
static inline void *sp_temporary(sp_machine *m, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    if (SP_RARELY(bytes >= (size_t)(m->end - m->top.next)))
        return sp_temporary_on_new_page(m, bytes);
    m->top.next += bytes;
    return m->top.next - bytes;
}

#define SP_ARRAY(m, type, count) ((type *)sp_temporary(m, (count) * sizeof(type)))
#define SP_ZEROES(m, type, count)                                                                  \
    ((type *)memset(SP_ARRAY(m, type, count), 0, (count) * sizeof(type)))

void sp_release_to(sp_machine *m, sp_mark mark);

/* Gives zeroed scratch memory, on which clean_up is called when it is released. */
void *sp_with_cleanup(sp_machine *m, size_t bytes, void (*clean_up)(sp_machine *m, void *object));

/* Empty, and lent until the present scratch memory is released. */
sp_builder *sp_lend_builder(sp_machine *m, const sp_type *type);

/* What a kernel keeps from call to call, known by the function that frees its content. */
void *sp_thread_cache(sp_machine *m, size_t bytes, void (*clean_up)(sp_machine *m, void *object));

/* To build one string at a time: add to it, and take it. */
void sp_text_add(sp_machine *m, spill_str part);
void sp_text_add_char(sp_machine *m, int64_t character);
spill_str sp_text_take(sp_machine *m);

#endif
