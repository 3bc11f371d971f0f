#include "script/run/machine.h"

#include "formats/text/utf8.h"
#include "ops/callback/udf.h"

enum { PAGE_BYTES_MIN = 512, REUSED_PAGES_MAX = 4 };

typedef struct sp_stack_page {
    struct sp_stack_page *older;
    size_t bytes;
    char data[];
} sp_stack_page;

typedef struct sp_cleanup {
    struct sp_cleanup *older;
    void (*clean_up)(sp_machine *m, void *object);
    char object[];
} sp_cleanup;

typedef struct sp_thread_cache {
    struct sp_thread_cache *older;
    void (*clean_up)(sp_machine *m, void *object);
    char object[];
} thread_cache;

sp_machine sp_machine_start(sp_env *env, spill_ctx *ctx)
{
    return (sp_machine){.env = env, .ctx = ctx, .chunk_rows = 1, .ceiling_bytes = SIZE_MAX};
}

static void free_spares(sp_machine *m)
{
    for (sp_stack_page *page; (page = m->spare_pages) != NULL; sp_free(m->env, page))
        m->spare_pages = page->older;
}

void sp_machine_end(sp_machine *m)
{
    sp_release_to(m, (sp_mark){0});
    free_spares(m);
    for (thread_cache *it = m->caches, *older; it != NULL; it = older) {
        older = it->older;
        it->clean_up(m, it->object);
        sp_free(m->env, it);
    }
    for (size_t i = 0; i < m->spare_builders.bytes / sizeof(sp_builder *); i++)
        sp_builder_free(((sp_builder **)m->spare_builders.data)[i]);
    for (size_t i = 0; i < SP_LIST_CURSORS; i++) {
        sp_row_reader_free(m->cursors[i].reader);
        sp_store_release(m->env, m->cursors[i].list.store);
    }
    sp_store_release(m->env, m->lists);
    sp_buffer_free(m->env, &m->spare_builders);
    sp_buffer_free(m->env, &m->text);
    sp_buffer_free(m->env, &m->accumulator_deltas);
}

bool sp_try(sp_machine *m, void (*work)(void *arg), void *arg)
{
    jmp_buf here;
    jmp_buf *outer = m->escape;
    sp_mark mark = m->top;
    m->escape = &here;
    if (setjmp(here) != 0) {
        sp_release_to(m, mark);
        sp_buffer_clear(m->env, &m->text);
        m->escape = outer;
        return false;
    }
    work(arg);
    m->escape = outer;
    return true;
}

void sp_escape(sp_machine *m)
{
    longjmp(*m->escape, 1);
}

void sp_retry_smaller(sp_machine *m)
{
    m->out_of_room = true;
    sp_escape(m);
}

static size_t page_bytes(const sp_machine *m)
{
    return sp_max(2 * m->env->sizes.batch_bytes, PAGE_BYTES_MIN);
}

/* Pages come in a few sizes, so that the next batch can use this one's. */
static size_t capacity_for(const sp_machine *m, size_t bytes)
{
    size_t capacity = page_bytes(m);
    while (capacity <= bytes && capacity < REUSED_PAGES_MAX * page_bytes(m))
        capacity *= 2;
    return sp_max(capacity, bytes + 1);
}

/* Takes a spare page of this size. If there is none, gives NULL, and frees the other spares if a
 * new page would not fit beside them. */
static sp_stack_page *take_spare(sp_machine *m, size_t capacity)
{
    size_t bytes = capacity;
    for (sp_stack_page **link = &m->spare_pages, *page; (page = *link) != NULL;
         link = &page->older) {
        if (page->bytes == capacity) {
            *link = page->older;
            return page;
        }
        bytes += page->bytes;
    }
    if (m->top.used_bytes + bytes > m->env->sizes.large_bytes ||
        bytes > SP_UDF_BATCHES * m->env->sizes.batch_bytes)
        free_spares(m);
    return NULL;
}

void *sp_temporary_on_new_page(sp_machine *m, size_t bytes)
{
    size_t capacity = capacity_for(m, bytes);
    if (m->top.used_bytes + capacity > m->ceiling_bytes)
        sp_retry_smaller(m);
    sp_stack_page *page = take_spare(m, capacity);
    if (page == NULL) {
        sp_must(m, sp_admit_large(m->env, m->top.used_bytes + capacity) &&
                       (page = sp_alloc(m->env, sizeof *page + capacity)) != NULL);
        page->bytes = capacity;
    }
    page->older = m->top.page;
    m->top.page = page;
    m->top.next = page->data + bytes;
    m->top.used_bytes += capacity;
    m->end = page->data + capacity;
    return page->data;
}

void sp_release_to(sp_machine *m, sp_mark mark)
{
    for (sp_cleanup *it = m->top.cleanups; it != mark.cleanups; it = it->older)
        it->clean_up(m, it->object);
    size_t kept_bytes = mark.used_bytes;
    for (sp_stack_page *page = m->top.page, *older; page != mark.page; page = older) {
        older = page->older;
        kept_bytes += page->bytes;
        if (page->bytes > REUSED_PAGES_MAX * page_bytes(m) ||
            kept_bytes > m->env->sizes.large_bytes) {
            sp_free(m->env, page);
        } else {
            page->older = m->spare_pages;
            m->spare_pages = page;
        }
    }
    m->top = mark;
    m->end = mark.page != NULL ? mark.page->data + mark.page->bytes : NULL;
}

void *sp_with_cleanup(sp_machine *m, size_t bytes, void (*clean_up)(sp_machine *m, void *object))
{
    sp_cleanup *it = sp_temporary(m, sizeof *it + bytes);
    *it = (sp_cleanup){m->top.cleanups, clean_up};
    m->top.cleanups = it;
    return memset(it->object, 0, bytes);
}

static void take_back_builder(sp_machine *m, void *object)
{
    sp_builder *builder = *(sp_builder **)object;
    sp_buffer *spare = &m->spare_builders;
    if (builder == NULL)
        return;
    if (sp_builder_bytes(builder) > 8 * m->env->sizes.batch_bytes ||
        spare->bytes == spare->capacity_bytes) {
        sp_builder_free(builder);
        return;
    }
    sp_builder_clear(builder);
    *(sp_builder **)((char *)spare->data + spare->bytes) = builder;
    spare->bytes += sizeof(sp_builder *);
}

sp_builder *sp_lend_builder(sp_machine *m, const sp_type *type)
{
    enum { SPARE_BUILDERS_MAX = 32 };
    sp_builder **lent = sp_with_cleanup(m, sizeof(sp_builder *), take_back_builder);
    sp_buffer *spare = &m->spare_builders;
    sp_must(m, sp_buffer_reserve(m->env, spare, SPARE_BUILDERS_MAX * sizeof(sp_builder *)));
    sp_builder **builders = spare->data;
    size_t count = spare->bytes / sizeof(sp_builder *);
    for (size_t i = count; i-- > 0;) {
        if (sp_type_equal(builders[i]->batch.type, type)) {
            *lent = builders[i];
            builders[i] = builders[count - 1];
            spare->bytes -= sizeof(sp_builder *);
            return *lent;
        }
    }
    sp_must(m, (*lent = sp_builder_open(m->env, type)) != NULL);
    return *lent;
}

void *sp_thread_cache(sp_machine *m, size_t bytes, void (*clean_up)(sp_machine *m, void *object))
{
    thread_cache *it = m->caches;
    while (it != NULL && it->clean_up != clean_up)
        it = it->older;
    if (it == NULL) {
        sp_must(m, (it = sp_alloc(m->env, sizeof *it + bytes)) != NULL);
        *it = (thread_cache){m->caches, clean_up};
        m->caches = it;
    }
    return it->object;
}

void sp_text_add(sp_machine *m, spill_str part)
{
    sp_must(m, part.len == 0 || sp_buffer_append(m->env, &m->text, part.ptr, part.len));
}

void sp_text_add_char(sp_machine *m, int64_t character)
{
    sp_buffer *text = &m->text;
    sp_must(m, text->bytes + SP_CHAR_BYTES_MAX <= text->capacity_bytes ||
                   sp_buffer_reserve(m->env, text, text->bytes + SP_CHAR_BYTES_MAX));
    text->bytes += sp_utf8_put((char *)text->data + text->bytes, character);
}

spill_str sp_text_take(sp_machine *m)
{
    size_t len = m->text.bytes;
    if (len == 0)
        return (spill_str){sp_empty, 0};
    spill_str copy = {memcpy(sp_temporary(m, len), m->text.data, len), len};
    sp_buffer_clear(m->env, &m->text);
    return copy;
}
