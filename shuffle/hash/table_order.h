/* shuffle/hash/table_order.h: puts a table's keys in an order that depends on the keys alone.
 *
 * They are ordered by the high half of their hash, which also chooses their run. Keys that tie are
 * ordered by the hash with the next seed, and so on. So listing a shuffle's runs one after another
 * gives one order, whatever their number.
 */
#ifndef SPILL_SHUFFLE_HASH_TABLE_ORDER_H
#define SPILL_SHUFFLE_HASH_TABLE_ORDER_H

#include "shuffle/hash/table.h"

/* Orders the entries for sp_table_list_sorted. The table can then only be listed or cleared. It
 * takes no memory, as the slots hold the order. */
void sp_table_sort(const sp_env *env, sp_table *table);
/* Like sp_table_list, but in order. */
size_t sp_table_list_sorted(const sp_table *table, size_t *offset, size_t most, spill_str *keys,
                            void **states);

#endif
