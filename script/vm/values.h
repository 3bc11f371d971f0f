/* script/vm/values.h: values as the VM holds them, and their way to and from columns.
 *
 * A value is some adjacent words: those of each of its columns in turn.
 *
 *     a number, a Boolean, a handle    one word
 *     an object                        its address, or 0 for null
 *     a String                         its address, or 0 for null, and its length in bytes
 *     a list                           its batch of items, and then count << 32 | first
 *     a stored list                    its sp_stored_list, and then SP_STORED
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

/* Copies to the heap whatever a value points to outside it. */
void sp_own(sp_vm *vm, const sp_ty *type, sp_word *value);

/* Gives columns, in temporary memory, for values that lie one after another. They point to what
 * the values point to. */
sp_column *sp_export(sp_vm *vm, const sp_ty *type, const sp_word *values, size_t rows);

/* Makes a list of values that lie one after another. */
void sp_make_list(sp_vm *vm, const sp_ty *item, const sp_word *items, size_t count, sp_word *to);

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
