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

bool sp_strip_open(sp_env *env, sp_strip *strip, sp_writer *blocks, size_t tray_bytes)
{
    char *tray = sp_alloc(env, tray_bytes);
    if (tray != NULL)
        *strip = (sp_strip){blocks, .tray = {tray, tray + tray_bytes}, .tray_bytes = tray_bytes};
    return tray != NULL;
}

void sp_strip_close(sp_env *env, sp_strip *strip)
{
    if (strip->tray.end != NULL)
        sp_free(env, strip->tray.end - strip->tray_bytes);
    sp_sequence_builder_free(env, &strip->draft);
}

static size_t room_in(const sp_strip *strip)
{
    return (size_t)(strip->tray.end - strip->tray.next);
}

static bool flush(sp_strip *strip)
{
    return sp_chunk_buffer_flush(&strip->tray, strip->tray_bytes, strip->blocks, &strip->draft);
}

bool sp_strip_add(sp_strip *strip, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (room_in(strip) == 0 && !flush(strip))
            return false;
        size_t part = sp_min(bytes - done, room_in(strip));
        memcpy(strip->tray.next, (const char *)data + done, part);
        strip->tray.next += part;
        done += part;
    }
    return true;
}

bool sp_strip_cut(sp_strip *strip, sp_sequence *sequence)
{
    return flush(strip) && sp_writer_finish(strip->blocks, &strip->draft, sequence);
}

bool sp_strip_load(sp_env *env, sp_reader *reader, size_t bytes, sp_buffer *buffer)
{
    /* Growing it would leave it twice as large as it need be. */
    if (buffer->capacity_bytes < bytes || buffer->capacity_bytes > 2 * bytes)
        sp_buffer_free(env, buffer);
    buffer->bytes = 0;
    if (buffer->data == NULL &&
        !sp_buffer_reserve(env, buffer, bytes + sp_min(bytes, SLICE_BYTES_MAX) / 8))
        return false;
    for (spill_str chunk; buffer->bytes < bytes;) {
        if (!sp_reader_next(reader, &chunk) || !sp_buffer_append(env, buffer, chunk.ptr, chunk.len))
            return false;
    }
    return true;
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
        sp_strip_open(env, &writer->slice, writer->blocks, bytes + bytes / 2) &&
        sp_strip_open(env, &writer->page, writer->blocks, bytes + bytes / 2) &&
        sp_strip_open(env, &writer->pages, writer->blocks, bytes))
        return writer;
    sp_run_writer_free(writer);
    return NULL;
}

void sp_run_writer_free(sp_run_writer *writer)
{
    if (writer == NULL)
        return;
    sp_strip_close(writer->env, &writer->slice);
    sp_strip_close(writer->env, &writer->page);
    sp_strip_close(writer->env, &writer->pages);
    sp_writer_free(writer->blocks);
    sp_free(writer->env, writer);
}

static bool end_page(sp_run_writer *writer)
{
    sp_sequence page;
    return sp_strip_cut(&writer->page, &page) &&
           (page.bytes == 0 || sp_strip_add(&writer->pages, &page, sizeof page));
}

/* Ends a slice, and with it the fence before it. */
static bool end_slice(sp_run_writer *writer)
{
    sp_sequence slice;
    if (!sp_strip_cut(&writer->slice, &slice))
        return false;
    writer->filled_bytes = 0;
    bool is_first = writer->run.pages.rows == 0;
    writer->run.pages.rows += slice.rows;
    writer->run.pages.bytes += slice.bytes;
    if (is_first) {
        writer->run.first = slice;
        return true;
    }
    sp_strip *page = &writer->page;
    return sp_strip_add(page, &slice, sizeof slice) &&
           (page->draft.bytes + page->tray_bytes - room_in(page) < writer->slice_bytes ||
            end_page(writer));
}

static bool begin_fence(sp_run_writer *writer, spill_str key)
{
    char head[SP_ITEM_HEAD_BYTES_MAX];
    char *end = sp_item_put_head(head, key.len, sizeof(sp_sequence));
    return sp_strip_add(&writer->page, head, (size_t)(end - head)) &&
           sp_strip_add(&writer->page, key.ptr, key.len + writer->tag_bytes);
}

bool sp_run_writer_add(sp_run_writer *writer, const spill_str *keys, const spill_str *values,
                       size_t count)
{
    sp_strip *slice = &writer->slice;
    for (size_t i = 0; i < count; i++) {
        bool is_long = (keys[i].len | values[i].len) >= SP_RECORD_LONG;
        const char *start = keys[i].ptr - (is_long ? SP_ITEM_HEAD_BYTES_MAX : 2);
        size_t bytes = (size_t)(values[i].ptr - start) + values[i].len;
        if (SP_RARELY(bytes > room_in(slice))) {
            if (!sp_strip_add(slice, start, bytes))
                return false;
        } else {
            sp_copy_padded(slice->tray.next, start, bytes);
            slice->tray.next += bytes;
        }
        slice->draft.rows++;
        writer->filled_bytes += bytes;
        if (SP_RARELY(writer->filled_bytes >= writer->slice_bytes)) {
            /* An item that does not end its slice is shorter than one, and does not matter. */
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
    if (!end_slice(writer) || !end_page(writer) || !sp_strip_cut(&writer->pages, &pages))
        return false;
    *run = writer->run;
    run->pages.root = pages.root;
    writer->run = (sp_sorted_run){0};
    return true;
}
