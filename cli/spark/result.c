/* cli/spark/result.c: the records that spark/driver.scala sends. Numbers are 64-bit, big-endian.
 *
 *     record: count of values | count of bytes | a list of its fields
 *     value:  tag | number | what the tag adds
 *
 * L, D and B are a Long, a Double and a Boolean. S adds that many bytes. A list, *, and an option,
 * ?, add that many values: their items' fields. The engine checks them against the type.
 */
#include "cli/spark/result.h"

#include <endian.h>

#include "base/memory.h"

typedef struct decoder {
    const char *at;
    const char *end;
    spill_value *room;
    size_t room_count;
} decoder;

static bool decode(decoder *it, spill_value *value)
{
    if (it->end - it->at < 9)
        return false;
    char tag = *it->at;
    uint64_t number = be64toh(sp_load64(it->at + 1));
    it->at += 9;
    if (tag == 'S') {
        *value = spill_bytes(it->at, number);
        it->at += sp_min(number, (size_t)(it->end - it->at));
        return it->at == value->as.bytes.ptr + number;
    }
    if (tag != '*' && tag != '?') {
        *value = tag == 'B' ? spill_bool(number != 0) : spill_i64((int64_t)number);
        value->kind = tag == 'D' ? SPILL_VALUE_F64 : value->kind;
        return true;
    }
    if (number > it->room_count)
        return false;
    spill_value *items = it->room;
    it->room += number;
    it->room_count -= number;
    *value = (tag == '*' ? spill_list : spill_some)((spill_values){items, number});
    for (size_t i = 0; i < number; i++) {
        if (!decode(it, &items[i]))
            return false;
    }
    return true;
}

static void emit_records(spill_call *call, const spill_row *unused)
{
    (void)unused;
    spark_result *result = spill_opaque(call);
    bool whole = true;
    for (uint64_t sizes[2]; whole && fread(sizes, sizeof sizes, 1, result->pipe) == 1;) {
        size_t count = be64toh(sizes[0]);
        size_t bytes = be64toh(sizes[1]);
        spill_value *room = spill_scratch(call, count * sizeof *room + bytes);
        if (room == NULL)
            return;
        char *text = (char *)(room + count);
        spill_value record;
        whole = fread(text, bytes, 1, result->pipe) == 1 &&
                decode(&(decoder){text, text + bytes, room, count}, &record);
        if (whole && !spill_emit(call, record.as.items))
            return;
    }
    if (!feof(result->pipe) || !result->succeeded(result) || !whole)
        spill_fail(call, "the result from Spark is incomplete");
}

spill_ds *spark_records(spill_ctx *ctx, spark_result *result, const char *type)
{
    return spill_flat_map(spill_parallelize(ctx, "Long", SPILL_VALUES(spill_i64(0)), 1),
                          emit_records, type, &(spill_fn_options){.opaque = result});
}
