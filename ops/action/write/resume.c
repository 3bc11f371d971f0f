#include "ops/action/write/resume.h"

bool sp_write_resume(sp_env *env, sp_text_output *out, const sp_output_draft *draft)
{
    return draft->end.pieces > 0
               ? sp_text_output_reopen(env, out, draft->end.partition, draft->end.bytes)
               : sp_text_output_start(env, out);
}

bool sp_write_record_piece(sp_env *env, sp_text_output *out, sp_output_draft *draft, size_t piece)
{
    if (draft->journal == NULL)
        return true;
    bool due;
    if (!sp_output_draft_add(env, draft, piece, &due))
        return false;
    if (!due)
        return true;
    sp_draft_end end = {piece + 1, out->partition, sp_bulk_bytes(out->bulk)};
    return sp_text_output_flush(env, out) && sp_output_draft_seal(env, draft, end);
}
