#include "shuffle/sort/sorted_run.h"

/* A merge that starts in the middle wastes a slice of each run, and smaller ones are slow to read.
 */
enum { SLICE_BYTES_MIN = 4 << 10, SLICE_BYTES_MAX = 16 << 10 };

size_t sp_slice_bytes(const sp_env *env, const sp_store *store)
{
    size_t forced_bytes = env->shared->tuning.table_bytes;
    return forced_bytes != 0
               ? sp_clamp(forced_bytes / 256, 2, SLICE_BYTES_MIN / sizeof(sp_sequence)) *
                     sizeof(sp_sequence)
               : sp_clamp(store->block_bytes / 16, SLICE_BYTES_MIN, SLICE_BYTES_MAX);
}

sp_run_writer *sp_run_writer_open(sp_env *env, sp_store *store, size_t tag_bytes)
{
    sp_run_writer *writer = sp_alloc(env, sizeof *writer);
    if (writer == NULL)
        return NULL;
    size_t bytes = sp_slice_bytes(env, store);
    *writer = (sp_run_writer){env, sp_writer_open(env, store), tag_bytes, .slice_bytes = bytes};
    /* With room for the item that ends it, a slice is one block. */
    if (writer->blocks != NULL &&
        sp_byte_writer_open(env, &writer->slice, writer->blocks, bytes + bytes / 2) &&
        sp_byte_writer_open(env, &writer->page, writer->blocks, bytes + bytes / 2) &&
        sp_byte_writer_open(env, &writer->pages, writer->blocks, bytes))
        return writer;
    sp_run_writer_free(writer);
    return NULL;
}

void sp_run_writer_free(sp_run_writer *writer)
{
    if (writer == NULL)
        return;
    sp_byte_writer_close(writer->env, &writer->slice);
    sp_byte_writer_close(writer->env, &writer->page);
    sp_byte_writer_close(writer->env, &writer->pages);
    sp_writer_free(writer->blocks);
    sp_free(writer->env, writer);
}

static bool end_page(sp_run_writer *writer)
{
    sp_sequence page;
    return sp_byte_writer_finish(&writer->page, &page) &&
           (page.bytes == 0 || sp_byte_writer_add(&writer->pages, &page, sizeof page));
}

/* Ends a slice. Its location is the value of the previous slice's fence, so that ends too. */
static bool end_slice(sp_run_writer *writer)
{
    sp_sequence slice;
    if (!sp_byte_writer_finish(&writer->slice, &slice))
        return false;
    writer->filled_bytes = 0;
    bool is_first = writer->run.pages.rows == 0;
    writer->run.pages.rows += slice.rows;
    writer->run.pages.bytes += slice.bytes;
    if (is_first) {
        writer->run.first = slice;
        return true;
    }
    sp_byte_writer *page = &writer->page;
    return sp_byte_writer_add(page, &slice, sizeof slice) &&
           (page->builder.bytes + page->buffer_bytes - sp_byte_writer_room(page) <
                writer->slice_bytes ||
            end_page(writer));
}

static bool begin_fence(sp_run_writer *writer, spill_str key)
{
    char head[SP_ITEM_HEAD_BYTES_MAX];
    char *end = sp_item_put_head(head, key.len, sizeof(sp_sequence));
    return sp_byte_writer_add(&writer->page, head, (size_t)(end - head)) &&
           sp_byte_writer_add(&writer->page, key.ptr, key.len + writer->tag_bytes);
}

bool sp_run_writer_add(sp_run_writer *writer, const spill_str *keys, const spill_str *values,
                       size_t count)
{
    sp_byte_writer *slice = &writer->slice;
    for (size_t i = 0; i < count; i++) {
        bool is_long = (keys[i].len | values[i].len) >= SP_RECORD_LONG;
        const char *start = keys[i].ptr - (is_long ? SP_ITEM_HEAD_BYTES_MAX : 2);
        size_t bytes = (size_t)(values[i].ptr - start) + values[i].len;
        if (SP_RARELY(bytes > sp_byte_writer_room(slice))) {
            if (!sp_byte_writer_add(slice, start, bytes))
                return false;
        } else {
            sp_copy_padded(slice->buffer.next, start, bytes);
            slice->buffer.next += bytes;
        }
        slice->builder.rows++;
        writer->filled_bytes += bytes;
        if (SP_RARELY(writer->filled_bytes >= writer->slice_bytes)) {
            /* Only an item that ends its slice can be longer than a slice, so only those are
             * measured. */
            writer->run.longest_bytes = sp_max(writer->run.longest_bytes, bytes);
            if (!end_slice(writer) || !begin_fence(writer, keys[i]))
                return false;
        }
    }
    return true;
}

bool sp_run_writer_finish(sp_run_writer *writer, sp_sorted_run *run)
{
    sp_sequence pages;
    if (!end_slice(writer) || !end_page(writer) || !sp_byte_writer_finish(&writer->pages, &pages))
        return false;
    *run = writer->run;
    run->pages.root = pages.root;
    writer->run = (sp_sorted_run){0};
    return true;
}
