/* script/vm/values.h: values as the VM holds them, and their way to and from columns.
 *
 * A value is some adjacent words: those of each of its columns in turn.
 *
 *     a number, a Boolean, a handle    one word
 *     an object                        its address, or 0 for null
 *     a String                         its address, or 0 for null, and its length in bytes
 *     a list                           its batch of items, and then count << 32 | first
 *     a stored list                    its sp_stored_list, and then SP_STORED
 *     a growable list                  its sp_growable, and then count << 32 | SP_GROWABLE |
 * position
 *
 * The lists that the VM makes itself are growable (script/vm/growable.c). Their items are words
 * too, and become columns only when the vectors need them.
 *
 * A String or a list in a register may point outside the heap, to memory that outlasts the present
 * row. One that is put in the heap is first copied there, by sp_own.
 *
 * In a column an object is a String: empty for null, the 8 bytes of its address, or its frozen
 * form, which starts with an odd byte and holds all that it refers to. Records and keys are always
 * frozen, so the engine stores and compares them like any other text. The VM thaws a frozen object
 * into a new one whenever it takes it in.
 */
#ifndef SPILL_SCRIPT_VM_VALUES_H
#define SPILL_SCRIPT_VM_VALUES_H

#include "script/run/walk.h"
#include "script/vm/state.h"

#define SP_STORED UINT64_MAX
#define SP_GROWABLE UINT64_C(0x80000000)
#define SP_LOG_INDEX (INT64_C(1) << 62)

typedef struct sp_log_entry {
    uint32_t older; /* the key's entry before this one, counted from 1; or 0 */
    uint32_t rank;  /* how many other keys came before this key's first entry */
} sp_log_entry;

typedef struct sp_log_index {
    const sp_ty *key;
    size_t item_words;
    size_t mask;
    uint32_t *slots; /* each key's latest entry, counted from 1 */
    sp_log_entry entries[];
} sp_log_index;

/* For a sequence, a list's position is that of its first item. A Set or a Map is a log, and the
 * position is how much of that it sees. */
typedef struct sp_growable {
    sp_log_index *table; /* NULL for a sequence */
    uint32_t start, end; /* of the items that are used */
    uint32_t capacity;
    /* The second word of the last list that was settled, and the columns that it got. */
    uint64_t settled_list;
    const sp_batch *settled;
    sp_word items[];
} sp_growable;

static inline bool sp_is_growable(const sp_word *list)
{
    return list[1].bits & SP_GROWABLE && list[1].bits != SP_STORED;
}

static inline const sp_growable *sp_growable_in(const sp_word *list)
{
    return list->pointer;
}

static inline bool sp_is_log(const sp_word *list)
{
    return sp_is_growable(list) && sp_growable_in(list)->table != NULL;
}

static inline size_t sp_position_in(const sp_word *list)
{
    return list[1].bits & (SP_GROWABLE - 1);
}

static inline spill_str sp_text_in(const sp_word *words)
{
    return (spill_str){words[0].text, words[1].bits};
}

static inline uint64_t sp_size_in(const sp_word *list)
{
    return list[1].bits == SP_STORED ? ((const sp_stored_list *)list->pointer)->items.rows
                                     : list[1].bits >> 32;
}

/* Takes one row of the columns into `to`. Its Strings and lists stay where they are. */
void sp_import(sp_vm *vm, const sp_ty *type, const sp_column *columns, size_t row, sp_word *to);

/* Copies to the heap whatever a value points to outside it, and remembers what is there already.
 * Every String or list that is stored in the heap must go through this. */
void sp_own(sp_vm *vm, const sp_ty *type, sp_word *value);

/* Gives columns, in temporary memory, for values that lie one after another. They point to what
 * the values point to. */
sp_column *sp_export(sp_vm *vm, const sp_ty *type, const sp_word *values, size_t rows);

/* Values that lie `stride` words apart, or at the addresses in `each`. */
typedef struct sp_values {
    size_t count;
    const sp_word *first;
    size_t stride;
    const sp_word *each;
    size_t offset; /* in words, from each of those places */
} sp_values;

static inline sp_values sp_adjacent(const sp_ty *type, const sp_word *first, size_t count)
{
    return (sp_values){count, first, .stride = type->words};
}

/* Makes a list, in columns. */
void sp_make_list(sp_vm *vm, const sp_ty *item, sp_values items, sp_word *to);

/* Replaces a growable list by an equal one in columns. */
void sp_settle(sp_vm *vm, const sp_ty *item, sp_word *list);

/* A log's items in temporary memory, in the order in which their keys first came. */
sp_word *sp_items_of_log(sp_vm *vm, const sp_word *list);

/* Takes an item of a list, whose index must be in bounds. */
void sp_item_of(sp_vm *vm, const sp_ty *item, const sp_word *list, uint64_t index, sp_word *to);

/* Gives a String in the heap, for the caller to fill. */
char *sp_make_text(sp_vm *vm, size_t len, sp_word *to);

/* Gives a blank object. `length` is for an array. */
sp_word *sp_make_object(sp_vm *vm, const sp_class *class, size_t length);

/* Appends the frozen form of a value to m->text. */
void sp_freeze(sp_vm *vm, const sp_ty *type, const sp_word *value);

/* The object in a cell of a column. */
sp_word *sp_object_in(sp_vm *vm, spill_str cell);

#endif
