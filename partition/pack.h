/* partition/pack.h: rows as byte strings, and back.
 *
 * Shuffles and stores see only bytes, so each is written once for all types. Equal rows pack to
 * equal bytes. A row that is one String or one Long is its own packed form, and costs no copy.
 * Otherwise the fields follow one another:
 *
 *     Long, Double   8 bytes
 *     Boolean        1 byte
 *     String         length, bytes
 *     List, Option   length, then the items' fields: each field for all the items in turn
 *     stored list    the length 2^32 - 1, then an sp_stored_list; a NULL store is "this one"
 *
 * A length is one byte below 255, and otherwise 255 and a u32.
 */
#ifndef SPILL_PARTITION_PACK_H
#define SPILL_PARTITION_PACK_H

#include "partition/builder.h"

/* Starts as all zeroes but for env and, if wanted, the hook. */
typedef struct sp_packer {
    sp_env *env;
    /* May replace a stored list before it is packed, or refuse it. */
    bool (*on_stored_list)(struct sp_packer *packer, const sp_type *item, sp_stored_list *list);
    sp_buffer views;
    sp_buffer bytes;
} sp_packer;

/* One padded string for each row, valid while both the batch and the packer stay as they are. */
SP_MUST_USE const spill_str *sp_pack(sp_packer *packer, const sp_batch *batch);
void sp_packer_free(sp_packer *packer);

/* Replaces the builder's content by count rows, at most SP_BATCH_ROWS, whose first key_width
 * fields were packed as keys and the rest as values. Strings are views of the packed bytes.
 * home is the store that those came from. */
SP_MUST_USE bool sp_unpack(sp_builder *builder, size_t key_width, const spill_str *keys,
                           const spill_str *values, size_t count, sp_store *home);

/* Sets the fields from first up to end of count rows, for which the builder has room. */
SP_MUST_USE bool sp_unpack_fields(sp_builder *builder, size_t first_field, size_t end_field,
                                  const spill_str *packed, size_t count, sp_store *home);

#endif
