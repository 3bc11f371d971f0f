#include "script/syntax/setters.h"

/* If the statement is `val name = new SimpleDateFormat(...)`, gives the place of its value. */
static sp_tree **format_in(sp_tree *statement)
{
    if (statement->kind != SP_TREE_VAL || statement->kids[0]->kind != SP_TREE_BIND)
        return NULL;
    sp_tree **value = &statement->kids[1];
    value = (*value)->kind == SP_TREE_TYPED ? (*value)->kids : value;
    return (*value)->kind == SP_TREE_APPLY && sp_is((*value)->kids[0]->name, "new.SimpleDateFormat")
               ? value
               : NULL;
}

static bool sets(const sp_tree *statement, const char *name)
{
    const sp_tree *method = statement->kind == SP_TREE_APPLY ? statement->kids[0] : statement;
    return method != statement && statement->count == 2 && method->kind == SP_TREE_SELECT &&
           sp_among(method->name, "setTimeZone setLenient") &&
           method->kids[0]->kind == SP_TREE_NAME && sp_is(name, method->kids[0]->name);
}

void sp_fold_setters(sp_compiler *c, sp_tree *block)
{
    size_t kept = 0;
    sp_tree **format = NULL;
    for (size_t i = 0; i < block->count; i++) {
        sp_tree *statement = block->kids[i];
        if (format == NULL || !sets(statement, block->kids[kept - 1]->kids[0]->name)) {
            format = format_in(block->kids[kept++] = statement);
            continue;
        }
        /* Only the library's own code may use a name that starts with $. */
        sp_place place = sp_parse_type_text(c, "Unit")->place;
        *format = sp_tree_call(c, place, *format, sp_text(c, "$%s", statement->kids[0]->name),
                               statement->kids[1]);
    }
    block->count = kept;
}
