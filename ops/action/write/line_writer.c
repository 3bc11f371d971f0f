#include "ops/action/write/line_writer.h"

#include "formats/print/print.h"
#include "formats/print/row.h"
#include "ops/action/write/resume.h"

enum { ORDERED_BUFFER_BYTES_MAX = 64 << 20 };

/* One worker's state. */
typedef struct line_writer {
    sp_printer printer; /* first, so that drain can cast it back to the writer */
    sp_task *task;
    bool locked;       /* whether this worker has the output to itself */
    sp_buffer members; /* compressed and not yet written; unallocated without compression */

    sp_bulk_writer *bulk; /* NULL unless it fills claims */
    char *memory;         /* that of the members if there are any, and else the printer's */
    size_t memory_bytes;
    bool ends_piece; /* what is submitted now is the piece's last text, and need not wait */
    spill_str last_text;
    sp_early_piece early;
} line_writer;

static void unlock(line_writer *writer)
{
    sp_write_state *shared = writer->task->arg;
    if (!writer->locked)
        return;
    if (!shared->ordered)
        sp_monitor_leave(&shared->reorder.monitor);
    sp_serial_end(writer->task->env);
    writer->locked = false;
}

static bool lock(line_writer *writer, bool ends_line)
{
    sp_write_state *shared = writer->task->arg;
    sp_env *env = writer->task->env;
    if (writer->locked)
        return true;
    /* A worker that will keep the lock must be the oldest task first. If it had to wait for that
     * later, an older task could be waiting for the lock, and neither would go on. */
    if ((shared->ordered || !ends_line) && !env->wait_until_oldest(env))
        return false;
    if (!shared->ordered)
        sp_monitor_enter(&shared->reorder.monitor);
    sp_serial_begin(env);
    writer->locked = true;
    return true;
}

static bool fill(line_writer *writer, sp_bulk_claim *claim, spill_str text)
{
    return writer->bulk == NULL ||
           (sp_bulk_fill(writer->bulk, claim, text) && sp_bulk_submit(writer->bulk));
}

static bool claim_or_write(sp_env *env, sp_write_state *shared, size_t piece, spill_str text,
                           sp_bulk_claim *claim)
{
    return shared->output.worker_bytes > 0
               ? sp_text_output_claim(env, &shared->output, piece, text, claim)
               : sp_text_output_write(env, &shared->output, piece, text);
}

bool sp_line_writer_place(sp_env *env, void *state, sp_early_piece *early)
{
    sp_write_state *shared = state;
    return claim_or_write(env, shared, early->piece, early->text, &early->claim) &&
           sp_write_record_piece(env, &shared->output, &shared->draft, early->piece);
}

/* Gives bytes to the output. If they stop in the middle of a line, the lock is kept until the rest
 * of the line has followed. */
static bool submit(line_writer *writer, spill_str text, bool ends_line)
{
    sp_write_state *shared = writer->task->arg;
    sp_env *env = writer->task->env;
    size_t piece = writer->task->piece;
    if (writer->ends_piece && ends_line && !writer->locked) {
        writer->last_text = text;
        return true;
    }
    sp_bulk_claim claim;
    bool ok = lock(writer, ends_line) && claim_or_write(env, shared, piece, text, &claim);
    if (ends_line || !ok)
        unlock(writer);
    return ok && fill(writer, &claim, text);
}

static bool submit_members(line_writer *writer, bool ends_line)
{
    spill_str members = {writer->members.data, writer->members.bytes};
    writer->members.bytes = 0;
    return submit(writer, members, ends_line);
}

/* Adds text to the buffer of members. In an ordered write they stay there until the buffer is full
 * or the piece ends, unless a line has been written in part. */
static bool compress(line_writer *writer, spill_str text, bool ends_line)
{
    sp_write_state *shared = writer->task->arg;
    sp_buffer *members = &writer->members;
    for (size_t at = 0; at < text.len; at += shared->compressor.member_bytes) {
        spill_str part = {text.ptr + at, sp_min(text.len - at, shared->compressor.member_bytes)};
        if (members->bytes + sp_member_bytes_max(part.len) > members->capacity_bytes &&
            !submit_members(writer, false))
            return false;
        size_t bytes = sp_compressor_encode(writer->task->env, &shared->compressor, part,
                                            (char *)members->data + members->bytes);
        members->bytes += bytes;
        if (bytes == 0)
            return false;
    }
    return !ends_line || (shared->ordered && !writer->locked) || submit_members(writer, true);
}

/* The printer calls this to empty its buffer. */
static bool drain(sp_printer *printer, spill_str text, bool ends_line)
{
    line_writer *writer = (line_writer *)printer;
    sp_write_state *shared = writer->task->arg;
    /* Each element of an array is printed after a comma. Whoever writes first makes that the
     * opening bracket, and holds the lock until it is written. */
    if (shared->awaits_bracket) {
        if (!lock(writer, ends_line))
            return false;
        if (atomic_exchange(&shared->awaits_bracket, false))
            *printer->text = '[';
    }
    return (writer->members.data != NULL ? compress : submit)(writer, text, ends_line);
}

sp_grant_request sp_line_writer_request(const sp_env *env, const sp_write_state *state)
{
    /* With a compressor, there is a member's text, and a buffer for at least one member. */
    size_t least = state->compressor.codec != NULL
                       ? 2 * sp_member_bytes_max(state->compressor.member_bytes)
                       : 0;
    /* Only a piece that may have to wait for its turn needs a large buffer. */
    return state->ordered && !state->is_one_piece
               ? (sp_grant_request){sp_max(least, SP_GRANT_BYTES_MIN), ORDERED_BUFFER_BYTES_MAX}
               : (sp_grant_request){sp_max(least, env->shared->block_bytes),
                                    state->output.worker_bytes > 0 ? 2 * env->shared->block_bytes
                                                                   : 0};
}

static bool open_writer(sp_task *task)
{
    const sp_write_state *shared = task->arg;
    line_writer *writer = task->state;
    sp_env *env = task->env;
    size_t bytes = sp_grant(env, sp_line_writer_request(env, shared));
    bool compresses = shared->compressor.codec != NULL;
    size_t member_bytes = compresses ? shared->compressor.member_bytes : 0;
    writer->memory_bytes = bytes - member_bytes;
    if ((writer->memory = sp_alloc(env, writer->memory_bytes)) == NULL ||
        (shared->output.worker_bytes > 0 &&
         (writer->bulk = sp_bulk_writer_open(env, shared->output.worker_bytes)) == NULL))
        return false;
    if (compresses)
        writer->members = (sp_buffer){writer->memory, 0, writer->memory_bytes};
    writer->task = task;
    writer->printer = (sp_printer){
        .env = env,
        .style = shared->format.style,
        .drain = drain,
        .text = compresses ? sp_alloc(env, member_bytes) : writer->memory,
        .capacity_bytes = compresses ? member_bytes : bytes,
        .separator = shared->format.separator,
        .in_array = shared->format.in_array,
        .needs_utf8 = shared->format.needs_utf8,
        .row_headers = shared->format.row_headers,
    };
    return writer->printer.text != NULL;
}

static bool flush(line_writer *writer)
{
    bool ok = sp_print_flush(&writer->printer) &&
              (writer->members.bytes == 0 || submit_members(writer, true));
    unlock(writer);
    return ok;
}

/* Writes the text of the early piece, if there is one, once it has its place. */
static bool write_early_piece(line_writer *writer)
{
    sp_write_state *shared = writer->task->arg;
    return writer->early.state == SP_EARLY_NONE ||
           (sp_reorder_await(writer->task->env, &shared->reorder, &writer->early) &&
            fill(writer, &writer->early.claim, writer->early.text));
}

static void use_memory(line_writer *writer, char *start, size_t bytes)
{
    if (writer->members.data != NULL) {
        writer->members = (sp_buffer){start, 0, bytes};
    } else {
        writer->printer.text = start;
        writer->printer.capacity_bytes = bytes;
    }
}

/* If the piece's text has to wait for its place, the next piece gets the other half of the memory,
 * provided that it is likely to fit there. */
static bool end_piece_early(line_writer *writer)
{
    sp_write_state *shared = writer->task->arg;
    writer->last_text = (spill_str){writer->memory, 0};
    writer->ends_piece = true;
    bool ok = flush(writer);
    writer->ends_piece = false;
    spill_str text = writer->last_text;
    if (!ok || !write_early_piece(writer) ||
        !sp_reorder_add(writer->task->env, &shared->reorder, &writer->early, writer->task->piece,
                        text))
        return false;

    size_t half_bytes = writer->memory_bytes / 2 - SP_PAD;
    size_t needed_bytes =
        text.len + text.len / 4 + sp_line_writer_request(writer->task->env, shared).least_bytes / 2;
    if (writer->early.state == SP_EARLY_WAITING && needed_bytes <= half_bytes) {
        use_memory(writer, writer->memory + (text.ptr == writer->memory ? half_bytes + SP_PAD : 0),
                   half_bytes);
        return true;
    }
    use_memory(writer, writer->memory, writer->memory_bytes);
    return write_early_piece(writer);
}

static bool print_batch(sp_task *task, const sp_batch *batch)
{
    line_writer *writer = task->state;
    bool ok = sp_print(&writer->printer, batch);
    unlock(writer);
    if (task->env->holds_large_record)
        sp_row_printer_release(&writer->printer);
    return ok && (writer->early.state != SP_EARLY_PLACED || write_early_piece(writer));
}

static bool is_written(sp_task *task)
{
    return task->piece < ((const sp_write_state *)task->arg)->draft.first;
}

static bool end_piece(sp_task *task)
{
    const sp_write_state *shared = task->arg;
    return sp_ok(task->env) && (!shared->ordered || end_piece_early(task->state));
}

static bool finish_writer(sp_task *task)
{
    line_writer *writer = task->state;
    return flush(writer) && write_early_piece(writer) &&
           (writer->bulk == NULL || sp_bulk_drain(writer->bulk));
}

static void close_writer(sp_task *task)
{
    line_writer *writer = task->state;
    sp_row_printer_release(&writer->printer);
    if (writer->early.state == SP_EARLY_PLACED)
        sp_bulk_release(task->env, writer->early.claim.bulk);
    sp_bulk_writer_free(writer->bulk);
    if (writer->members.data != NULL)
        sp_free(task->env, writer->printer.text);
    sp_free(task->env, writer->memory);
}

const sp_sink sp_line_writer_sink = {
    .state_bytes = sizeof(line_writer),
    .open = open_writer,
    .skips = is_written,
    .consume = print_batch,
    .end_piece = end_piece,
    .finish = finish_writer,
    .close = close_writer,
};
