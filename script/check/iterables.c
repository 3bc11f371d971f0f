#include "script/check/iterables.h"

const sp_ty *sp_own_iterable(sp_compiler *c, const sp_ty *item)
{
    sp_ty type = *sp_ty_seq(c, "Iterable", item);
    type.is_own_iterable = true;
    return sp_ty_make(c, type);
}

static const char *promoted_name(sp_compiler *c, sp_ty_kind kind, const sp_ty *iterable)
{
    return sp_text(c, "%s as %s", kind == SP_TY_SET ? "Set" : "Map", iterable->text);
}

void sp_note_iterables(sp_compiler *c, const sp_ty *from, const sp_ty *to)
{
    if (!sp_ty_has(from, SP_TY_SET) && !sp_ty_has(from, SP_TY_MAP))
        return;
    if (to->is_own_iterable && (from->kind == SP_TY_SET || from->kind == SP_TY_MAP))
        sp_promote(c, promoted_name(c, from->kind, to));
    for (size_t i = 0; i < sp_min(from->count, to->count); i++)
        sp_note_iterables(c, from->parts[i], to->parts[i]);
}

sp_node *sp_check_iterable_call(sp_compiler *c, const sp_invocation *call, const sp_symbol *row,
                                sp_node *result)
{
    const sp_ty *type = call->receiver->type;
    if (!call->is_own || !type->is_own_iterable)
        return result;
    bool may_be_set = sp_has_name(&c->promoted, promoted_name(c, SP_TY_SET, type));
    if (!may_be_set && !sp_has_name(&c->promoted, promoted_name(c, SP_TY_MAP, type)))
        return result;
    const sp_ty *item = result->type->kind == SP_TY_SEQ ? result->type->parts[0] : &sp_ty_nothing;
    /* A Map stays one only if its new items are pairs. */
    if (sp_among(call->name, "map flatMap collect flatten ++ concat scan scanLeft scanRight "
                             "groupMap unzip unzip3 transpose") &&
        (may_be_set || (item->kind == SP_TY_TUPLE && item->count == 2)))
        sp_reject(
            c,
            "this %.100s may be a %s, whose `%s` drops duplicates; declare it as one, or call "
            "toSeq on it first",
            type->text, may_be_set ? "Set" : "Map", call->name);
    bool keeps_kind = row->result != NULL && sp_is(row->result->name, "Self");
    return keeps_kind && sp_ty_same(item, type->parts[0]) ? sp_retyped(c, result, type) : result;
}
