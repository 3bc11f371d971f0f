/* script/run/folds.c: runs a lambda on symbols, one for each field of its parameters. */
#include "script/run/folds.h"

enum { STEPS_MAX = 10000, COMPUTED = -1 };

typedef struct symbol {
    enum { SECOND, FIRST, FOLDED, TANGLED } is; /* SECOND is whatever owes nothing to the first */
    ptrdiff_t first_field;
    ptrdiff_t second_field; /* or COMPUTED */
    spill_combiner fold;
} symbol;

typedef struct binding {
    const struct binding *outer;
    const sp_variable *variable;
    const symbol *symbols;
} binding;

typedef struct study {
    sp_machine *m;
    size_t steps;
    bool computes; /* more than the folds, which might fail */
} study;

static const binding *bind(study *it, const binding *outer, const sp_variable *variable,
                           const symbol *symbols)
{
    binding *inner = SP_ARRAY(it->m, binding, 1);
    *inner = (binding){outer, variable, symbols};
    return inner;
}

static symbol fold(const sp_node *call, symbol a, symbol b)
{
    if (a.is == SECOND && b.is == FIRST)
        return fold(call, b, a);
    if (a.is != FIRST || b.is != SECOND)
        return (symbol){.is = a.is == SECOND && b.is == SECOND ? SECOND : TANGLED,
                        .second_field = COMPUTED};
    return (symbol){FOLDED, a.first_field, b.second_field, (spill_combiner)call->method->fold};
}

static const symbol *symbols_of(study *it, const sp_node *node, const binding *known)
{
    const binding *found = node->kind == SP_NODE_VARIABLE ? known : NULL;
    while (found != NULL && found->variable != node->variable)
        found = found->outer;
    if (found != NULL)
        return found->symbols + node->first_field;

    size_t width = sp_width(node->type);
    symbol *symbols = SP_ARRAY(it->m, symbol, width + 2);
    symbol *at = symbols;
    bool folds = node->kind == SP_NODE_CALL && node->method->fold != 0;
    bool tangled = ++it->steps > STEPS_MAX;
    for (size_t i = 0; it->steps <= STEPS_MAX && i < node->count; i++) {
        const sp_node *kid = node->kids[i];
        const sp_node *value = kid->kind == SP_NODE_LET ? kid->kids[0] : kid;
        const symbol *part = symbols_of(it, value, known);
        if (kid->kind == SP_NODE_LET)
            known = bind(it, known, kid->variable, part);
        else if (node->kind == SP_NODE_TUPLE || folds)
            at = mempcpy(at, part, sp_width(kid->type) * sizeof *at);
        else if (node->kind == SP_NODE_FIELD ||
                 (node->kind == SP_NODE_BLOCK && i + 1 == node->count && !tangled))
            return part + node->first_field;
        else
            tangled |= kid->kind == SP_NODE_TEST || kid->kind == SP_NODE_LAMBDA;
        for (size_t j = 0; node->kind != SP_NODE_BLOCK && j < sp_width(kid->type); j++)
            tangled |= part[j].is != SECOND;
    }
    if (it->steps <= STEPS_MAX && (node->kind == SP_NODE_TUPLE || folds)) {
        *symbols = folds ? fold(node, symbols[0], symbols[1]) : *symbols;
        return symbols;
    }
    it->computes = true;
    for (size_t i = 0; i < width; i++)
        symbols[i] = (symbol){.is = tangled ? TANGLED : SECOND, .second_field = COMPUTED};
    return symbols;
}

static const symbol *run(study *it, const sp_node *lambda)
{
    const binding *known = NULL;
    for (size_t i = 0; i + 1 < lambda->count; i++) {
        size_t width = sp_width(lambda->kids[i]->type);
        symbol *symbols = SP_ARRAY(it->m, symbol, width);
        for (ptrdiff_t field = 0; field < (ptrdiff_t)width; field++)
            symbols[field] = (symbol){i == 0 ? FIRST : SECOND, field, .second_field = field};
        known = bind(it, known, lambda->kids[i]->variable, symbols);
    }
    return symbols_of(it, sp_last(lambda), known);
}

const size_t *sp_fields_picked(sp_machine *m, const sp_node *lambda)
{
    study it = {.m = m};
    const symbol *symbols = run(&it, lambda);
    size_t width = sp_width(sp_last(lambda)->type);
    size_t *fields = SP_ARRAY(m, size_t, width);
    for (size_t i = 0; i < width; i++) {
        if (symbols[i].is != FIRST)
            return NULL;
        fields[i] = (size_t)symbols[i].first_field;
    }
    return it.computes ? NULL : fields;
}

const spill_combiner *sp_folds(sp_machine *m, const sp_node *lambda, bool loosely)
{
    study it = {.m = m};
    const symbol *symbols = run(&it, lambda);
    size_t width = sp_width(sp_last(lambda)->type);
    spill_combiner *folds = SP_ARRAY(m, spill_combiner, width);
    for (size_t i = 0; i < width; i++) {
        symbol field = symbols[i];
        if (field.is != FOLDED || field.first_field != (ptrdiff_t)i ||
            (!loosely && field.second_field != (ptrdiff_t)i))
            return NULL;
        folds[i] = field.fold;
    }
    return width == 0 || lambda->flags != 0 || (it.computes && !loosely) ? NULL : folds;
}
