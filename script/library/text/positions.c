/* script/library/text/positions.c: an index is found by its String's address. Memory is reused, so
 * that is safe only while the String is known to live: while its holder does. A holder is a
 * constant, a global's box, a frame, or the VM. */
#include "script/library/text/positions.h"

#include "script/run/driver.h"

enum { INDEXES = 16, STEP_BYTES = 128, BYTES_PER_VISIT = 8 };

typedef struct text_holder {
    spill_str text;
    const sp_frame *frame; /* NULL if it is not a frame that may end before the machine does */
    sp_box *box;           /* on the driver, a box to which the index has a reference */
    bool is_vm;
    uint64_t generation; /* of the machine's Strings, if the holder is the VM */
} text_holder;

typedef struct text_index {
    text_holder holder;
    /* A uint32_t for each step, as far as has been needed: the characters before it. */
    sp_buffer counts;
} text_index;

typedef struct text_indexes {
    text_index each[INDEXES];
    size_t next;
    uint32_t same_rows[SP_BATCH_ROWS]; /* see mark_frame */
} text_indexes;

static void forget(sp_machine *m, text_index *index)
{
    sp_box_release(m->env, index->holder.box);
    sp_buffer_free(m->env, &index->counts);
    *index = (text_index){0};
}

static void forget_all(sp_machine *m, void *object)
{
    for (size_t i = 0; i < INDEXES; i++)
        forget(m, &((text_indexes *)object)->each[i]);
}

static bool continues(spill_str text, size_t at)
{
    return at < text.len && ((unsigned char)text.ptr[at] & 0xC0) == 0x80;
}

/* Whether the part lies in the text, and cuts none of its characters. */
static bool is_within(spill_str part, spill_str text)
{
    size_t start = (uintptr_t)part.ptr - (uintptr_t)text.ptr;
    return part.len <= text.len && start <= text.len - part.len &&
           (start == 0 || !continues(text, start)) && !continues(text, start + part.len);
}

/* A search for the holder of a text. It gives up once it has cost as much as a scan would. */
typedef struct holder_search {
    spill_str part;
    size_t visits_left;
    text_holder found;
} holder_search;

static bool search_value(holder_search *it, const sp_type *type, const sp_column *columns,
                         size_t rows)
{
    for (size_t i = 0; i < type->width; i++) {
        const sp_batch *items = sp_type_has_items(type->fields[i]) ? columns[i].items : NULL;
        if (items != NULL && items->rows > 0 &&
            search_value(it, items->type, items->columns, items->rows))
            return true;
        for (size_t row = 0;
             type->fields[i]->kind == SP_STRING && row < rows && it->visits_left > 0;
             row++, it->visits_left--) {
            if (is_within(it->part, columns[i].strings[row])) {
                it->found = (text_holder){.text = columns[i].strings[row]};
                return true;
            }
        }
    }
    return false;
}

/* Looks in the constants and the globals that a node reads. */
static bool search_node(sp_machine *m, holder_search *it, const sp_node *node)
{
    if (node->kind == SP_NODE_CONSTANT)
        return node->type->storage->kind == SP_STRING &&
               search_value(it, &sp_type_string, &(sp_column){.data = (void *)&node->constant.as},
                            1);
    sp_box *box = node->kind == SP_NODE_VARIABLE ? node->variable->box : NULL;
    if (box != NULL && search_value(it, box->row->batch.type, box->row->batch.columns, 1)) {
        it->found.box = m->driver != NULL ? box : NULL;
        return true;
    }
    for (size_t i = 0; i < node->count && it->visits_left > 0; i++) {
        it->visits_left--;
        if (search_node(m, it, node->kids[i]))
            return true;
    }
    return false;
}

/* Looks from the outermost frame inwards, since that one lives longest. On a worker, the frames
 * outside the first that changes the rows are the closure's captures, which outlive the machine.
 * `is_own` says that this frame is not one of those. */
static bool search_frames(sp_machine *m, holder_search *it, const sp_frame *frame, bool *is_own)
{
    if (frame == NULL)
        return false;
    if (search_frames(m, it, frame->outer, is_own))
        return true;
    *is_own |= frame->variable == NULL;
    const sp_variable *variable = frame->variable;
    if (variable == NULL || variable->is_var || variable->type->storage == NULL ||
        frame->rows > SP_BATCH_ROWS ||
        !search_value(it, variable->type->storage, frame->value, frame->rows))
        return false;
    it->found.frame = *is_own ? frame : NULL;
    return true;
}

static bool has_root(const sp_frame *frame)
{
    while (frame != NULL && frame->variable != NULL)
        frame = frame->outer;
    return frame != NULL;
}

/* A later frame may have the same address. To tell the two apart, this spells out the frame's
 * mapping of each row to itself, which a new frame leaves as NULL. */
static void mark_frame(sp_machine *m, text_indexes *all, const sp_frame *frame)
{
    if (frame->outer_rows == all->same_rows)
        return;
    for (text_index *index = all->each; index < all->each + INDEXES; index++) {
        if (index->holder.frame == frame)
            forget(m, index);
    }
    for (uint32_t row = 0; row < frame->rows; row++)
        all->same_rows[row] = row;
    ((sp_frame *)frame)->outer_rows = all->same_rows;
}

static bool is_alive(const sp_site *site, const text_indexes *all, const text_holder *it)
{
    if (it->is_vm)
        return it->generation == site->m->text_generation;
    const sp_frame *frame = site->frame, *holder = it->frame;
    while (holder != NULL && frame != NULL && frame != holder)
        frame = frame->outer;
    return holder == NULL || (frame != NULL && frame->outer_rows == all->same_rows);
}

/* Gives the index of a String that the text is part of, or NULL if none is worth finding. */
static text_index *index_for(const sp_site *site, spill_str text, size_t scan_bytes)
{
    sp_machine *m = site->m;
    text_indexes *all = sp_thread_cache(m, sizeof *all, forget_all);
    for (size_t i = 1; i <= INDEXES; i++) {
        text_index *index = &all->each[(all->next - i) % INDEXES];
        if (index->holder.text.len > 0 && is_alive(site, all, &index->holder) &&
            is_within(text, index->holder.text))
            return index;
    }
    holder_search it = {text, .visits_left = scan_bytes / BYTES_PER_VISIT};
    bool is_own = m->driver != NULL || !has_root(site->frame);
    if (site->is_from_vm && sp_arg_type(site, 0)->kind == SP_TY_STRING &&
        is_within(text, site->args[0]->strings[0]))
        it.found = (text_holder){site->args[0]->strings[0], .is_vm = true,
                                 .generation = m->text_generation};
    else if (!search_node(m, &it, site->node->kids[0]) &&
             !search_frames(m, &it, site->frame, &is_own))
        return NULL;
    if (it.found.text.len > UINT32_MAX)
        return NULL;
    if (it.found.frame != NULL)
        mark_frame(m, all, it.found.frame);
    for (text_index *index = all->each; index < all->each + INDEXES; index++) {
        if (index->holder.box != NULL && index->holder.box != it.found.box &&
            index->holder.box->references == 1)
            forget(m, index);
    }
    text_index *index = &all->each[all->next++ % INDEXES];
    forget(m, index);
    index->holder = it.found;
    if (it.found.box != NULL)
        it.found.box->references++;
    return index;
}

/* The offset of a step, moved back to the start of a character that it would cut. */
static size_t step_start(spill_str text, size_t step)
{
    size_t at = step * STEP_BYTES, start = at;
    while (start > 0 && at - start < SP_CHAR_BYTES_MAX - 1 && continues(text, start))
        start--;
    return continues(text, start) ? at : start;
}

/* Gives the counts, of which those up to this step are filled in. */
static const uint32_t *counts_to(sp_machine *m, text_index *index, size_t last)
{
    spill_str text = index->holder.text;
    size_t step = index->counts.bytes / sizeof(uint32_t);
    if (step > last)
        return index->counts.data;
    sp_must(m, sp_buffer_reserve(m->env, &index->counts, (last + 1) * sizeof(uint32_t)));
    uint32_t *counts = index->counts.data;
    for (*counts = 0, step += step == 0; step <= last; step++)
        counts[step] = counts[step - 1] +
                       (uint32_t)sp_utf8_length(
                           sp_substring(text, step_start(text, step - 1), step_start(text, step)));
    index->counts.bytes = step * sizeof *counts;
    return counts;
}

static size_t characters_before(sp_machine *m, text_index *index, const char *at)
{
    spill_str text = index->holder.text;
    size_t offset = (size_t)(at - text.ptr), step = offset / STEP_BYTES;
    return counts_to(m, index, step)[step] +
           sp_utf8_length(sp_substring(text, step_start(text, step), offset));
}

size_t sp_far_position(const sp_site *site, spill_str text, size_t offset)
{
    text.len = offset;
    text_index *index = index_for(site, text, offset);
    return index == NULL ? sp_utf8_length(text)
                         : characters_before(site->m, index, text.ptr + offset) -
                               characters_before(site->m, index, text.ptr);
}

size_t sp_far_offset(const sp_site *site, spill_str text, size_t position)
{
    text_index *index = index_for(site, text, position);
    if (index == NULL)
        return sp_utf8_skip(text, position);
    spill_str whole = index->holder.text;
    size_t start = (size_t)(text.ptr - whole.ptr), end = start + text.len;
    size_t wanted = position + (start > 0 ? characters_before(site->m, index, text.ptr) : 0);
    /* A character takes one to four bytes, which bounds the last step that is not past it. */
    size_t low = (start + position) / STEP_BYTES;
    size_t high = sp_min(start + SP_CHAR_BYTES_MAX * position, end) / STEP_BYTES;
    const uint32_t *counts = counts_to(site->m, index, high);
    high = counts[low] + STEP_BYTES > wanted ? sp_min(high, low + SP_CHAR_BYTES_MAX) : high;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (counts[middle] <= wanted)
            low = middle;
        else
            high = middle - 1;
    }
    size_t from = step_start(whole, low);
    size_t rest = sp_utf8_skip(sp_substring(whole, from, end), wanted - counts[low]);
    return rest == SIZE_MAX ? rest : from + rest - start;
}
