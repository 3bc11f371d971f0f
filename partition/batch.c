#include "partition/batch.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

sp_batch sp_batch_slice(const sp_batch *batch, size_t first, size_t rows, sp_column *columns)
{
    for (size_t i = 0; i < batch->type->width; i++) {
        columns[i] = batch->columns[i];
        if (first > 0)
            columns[i].data =
                (char *)columns[i].data + first * sp_cell_bytes(batch->type->fields[i]);
    }
    return (sp_batch){batch->type, rows, columns, batch->parsed};
}

int sp_compare_strings(spill_str a, spill_str b)
{
    int order = memcmp(a.ptr, b.ptr, sp_min(a.len, b.len));
    return order != 0 ? ORDER(order, 0) : ORDER(a.len, b.len);
}
