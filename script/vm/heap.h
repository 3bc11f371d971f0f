/* script/vm/heap.h: one thread's heap, with a mark-and-sweep collector.
 *
 * Nothing moves, and any word that points into a cell keeps it. So a String may be a view of part
 * of another, the kernels read the heap's lists in place, and registers need no types. Allocating
 * never collects: the VM does that between instructions, when all that is live is in its roots.
 *
 * Most Strings and lists that methods give, such as a line's words, are dropped at once. Tracing a
 * large heap again and again for their sake would be slow, so they are young cells, with chunks of
 * their own. A minor collection traces only those, from the roots and from a remembered set: the
 * addresses that have been stored in the heap. Its marks stay until the next major collection.
 */
#ifndef SPILL_SCRIPT_VM_HEAP_H
#define SPILL_SCRIPT_VM_HEAP_H

#include "script/core/program.h"
#include "script/run/machine.h"

enum { SP_HEAP_STEP_BYTES = 16, SP_HEAP_SMALL_BYTES = 128, SP_HEAP_SIZES = 24 };

/* Where the cells of one size come from. A sweep leaves the free ones untouched, and they are found
 * by their marks as they are needed. */
typedef struct sp_cell_supply {
    char *next, *end;                 /* some free cells in a row, which are zeroed */
    struct heap_chunk *first, *chunk; /* of a list of chunks; `chunk` is NULL before the first */
    size_t index;                     /* where to look in that */
    size_t bytes;                     /* of all the chunks of this size */
} sp_cell_supply;

/* Starts as all zeroes but for `m`. */
typedef struct sp_heap {
    sp_machine *m;
    sp_cell_supply supplies[2][2][SP_HEAP_SIZES]; /* by is_young, has_pointers and size */
    bool makes_young; /* set this while allocating cells that point only to each other */
    bool is_minor;    /* the present collection */
    sp_buffer remembered;
    sp_buffer chunks; /* pointers, in order of address */
    sp_buffer unscanned;
    size_t bytes;             /* of all chunks */
    size_t live_bytes;        /* as of the last collection */
    int64_t room_bytes;       /* what may be allocated before the next one is due */
    int64_t young_room_bytes; /* and before a minor one is */
} sp_heap;

/* Gives zeroed, padded memory. The collector looks inside it only if it `has_pointers`. */
void *sp_heap_alloc(sp_heap *heap, size_t bytes, bool has_pointers);

/* The size of the cell that an address is in, or 0 if that is not in this heap. */
size_t sp_heap_cell_bytes(const sp_heap *heap, const void *address);

static inline bool sp_heap_holds(const sp_heap *heap, const void *address)
{
    return sp_heap_cell_bytes(heap, address) > 0;
}

/* Call this with any address that may be a young cell's, and is stored in an older cell. */
void sp_heap_remember(sp_heap *heap, sp_word address);

/* A collection is a start, a mark of each root, and a sweep. */
void sp_heap_start_marking(sp_heap *heap, bool is_minor);
void sp_heap_mark(sp_heap *heap, const sp_word *words, size_t count);
void sp_heap_sweep(sp_heap *heap);

void sp_heap_free(sp_heap *heap);

#endif
