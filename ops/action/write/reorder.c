#include "ops/action/write/reorder.h"

bool sp_reorder_add(sp_env *env, sp_reorder_buffer *buffer, sp_early_piece *early, size_t piece,
                    spill_str text)
{
    early->piece = piece;
    early->text = text;
    early->state = SP_EARLY_WAITING;
    sp_monitor_enter(&buffer->monitor);
    sp_early_piece **link = &buffer->waiting;
    while (*link != NULL && (*link)->piece < piece)
        link = &(*link)->next;
    early->next = *link;
    *link = early;

    /* Only the piece whose turn it is starts this, so none goes on after one has failed. */
    for (sp_early_piece *it = early; it != NULL && it->piece == buffer->turn;
         it = buffer->waiting) {
        sp_monitor_leave(&buffer->monitor);
        sp_serial_begin(env);
        bool ok = buffer->place(env, buffer->arg, it);
        sp_serial_end(env);
        if (!ok)
            return false;
        sp_monitor_enter(&buffer->monitor);
        buffer->turn++;
        buffer->waiting = it->next;
        it->state = SP_EARLY_PLACED;
        sp_monitor_notify(&buffer->monitor);
    }
    sp_monitor_leave(&buffer->monitor);
    return true;
}

bool sp_reorder_await(sp_env *env, sp_reorder_buffer *buffer, sp_early_piece *early)
{
    sp_monitor_enter(&buffer->monitor);
    while (early->state == SP_EARLY_WAITING && sp_keep_going(env))
        sp_monitor_wait(&buffer->monitor);
    sp_monitor_leave(&buffer->monitor);
    if (!sp_ok(env) || early->state != SP_EARLY_PLACED)
        return false;
    early->state = SP_EARLY_NONE;
    return true;
}
