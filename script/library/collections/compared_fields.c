/* script/library/collections/compared_fields.c: runs a comparison without its values.
 *
 * If all that it does with them is to compare a field of one with the same field of the other, its
 * result depends only on whether each field is less, equal or greater. So it is run once for each
 * such case, and must agree with the key in all of them. How it is written does not matter.
 */
#include "script/library/collections/compared_fields.h"

#include "script/core/program.h"

enum { FIELDS_MAX = 6, TERMS_MAX = 1024 };

/* Where a column is in x or y: among its own, or in a member of the object that one of those is. */
typedef struct field_path {
    size_t column;
    sp_field *member;
    size_t member_column;
} field_path;

/* What is known of one column of a value. */
typedef struct order_term {
    enum { OPAQUE, NUMBER, SIGN, OF_X, OF_Y } is;
    int64_t number; /* a Boolean is 0 or 1 */
    field_path path;
    const struct sp_variable *variable; /* if the term only notes a variable's value */
    const struct order_term *value;
} order_term;

typedef struct order_trial {
    const sp_node *order;
    const sp_node *sides[2];
    field_path fields[FIELDS_MAX]; /* in the order in which they are first compared */
    int outcomes[FIELDS_MAX];      /* -1, 0 or 1, for x's field against y's */
    size_t field_count;
    bool is_first;
    bool has_failed;
    size_t term_count; /* each step takes a term, so this also ends a recursion */
    order_term terms[TERMS_MAX];
} order_trial;

static const order_term *give_up(order_trial *it)
{
    it->has_failed = true;
    return NULL;
}

static order_term *new_terms(order_trial *it, size_t count)
{
    size_t taken = sp_max(count, 1);
    it->has_failed |= taken > TERMS_MAX - it->term_count;
    if (it->has_failed)
        return NULL;
    it->term_count += taken;
    return memset(&it->terms[it->term_count - taken], 0, taken * sizeof *it->terms);
}

static void bind(order_trial *it, const sp_variable *variable, const order_term *value)
{
    order_term *note = new_terms(it, 1);
    if (note != NULL)
        *note = (order_term){.variable = variable, .value = value};
}

static int sign_of(int64_t number)
{
    return (number > 0) - (number < 0);
}

static bool is_number(const order_term *term)
{
    return term->is == NUMBER || term->is == SIGN;
}

static bool is_same_path(field_path a, field_path b)
{
    return a.column == b.column && a.member == b.member && a.member_column == b.member_column;
}

static int compare_terms(order_trial *it, const order_term *a, const order_term *b)
{
    if (is_number(a) && is_number(b)) {
        /* Of numbers that have one sign, either may be the greater. */
        it->has_failed |=
            (a->is == SIGN || b->is == SIGN) && sign_of(a->number) == sign_of(b->number);
        return (a->number > b->number) - (a->number < b->number);
    }
    size_t i = 0;
    while (i < it->field_count && !is_same_path(it->fields[i], a->path))
        i++;
    it->has_failed |= a->is < OF_X || b->is < OF_X || a->is == b->is ||
                      !is_same_path(a->path, b->path) ||
                      (i == it->field_count && (!it->is_first || i == FIELDS_MAX));
    if (it->has_failed)
        return 0;
    it->fields[i] = a->path;
    it->field_count += i == it->field_count;
    return a->is == OF_X ? it->outcomes[i] : -it->outcomes[i];
}

/* `<` and `==` give a NaN no place, but `compare` puts it last, as a sort does. */
static int compare_values(order_trial *it, const sp_ty *type, const order_term *a,
                          const order_term *b, bool orders_nan)
{
    int outcome = 0;
    for (size_t i = 0; outcome == 0 && i < sp_width(type); i++) {
        sp_ty_kind kind = sp_ty_leaf(type, i)->kind;
        it->has_failed |= kind > SP_TY_STRING || (kind == SP_TY_DOUBLE && !orders_nan);
        outcome = compare_terms(it, a + i, b + i);
    }
    return outcome;
}

static order_term with_sign(int sign)
{
    return (order_term){sign != 0 ? SIGN : NUMBER, .number = sign};
}

static order_term result_of(order_trial *it, const sp_node *call, const order_term *a,
                            const order_term *b)
{
    const char *receiver = call->method->receiver, *names = call->method->names;
    const sp_ty *type = call->kids[0]->type;
    if (sp_is(names, "unary_!") && a->is == NUMBER)
        return (order_term){NUMBER, .number = !a->number};
    if (b == NULL) {
        give_up(it);
        return *a;
    }
    if (sp_is(receiver, "A") && sp_among("==", names))
        return (order_term){NUMBER, .number = compare_values(it, type, a, b, false) == 0};
    /* The variant of `<` and its like has a bit for each outcome that makes it true. */
    if (sp_is(receiver, "O") && sp_among(names, "< <= > >="))
        return (order_term){NUMBER, .number = call->method->variant >>
                                                  (compare_values(it, type, a, b, false) + 1) &
                                              1};
    if (sp_is(receiver, "I") && sp_is(names, "*") && is_number(a) && is_number(b))
        return with_sign(sign_of(a->number) * sign_of(b->number));
    bool compares = sp_among(receiver, "N Boolean String") && sp_among("compare", names);
    it->has_failed |=
        !compares && !sp_is(names, "$compare") && !(sp_is(receiver, "I") && sp_is(names, "-"));
    return with_sign(compare_values(it, type, a, b, true));
}

static const order_term *terms_of(order_trial *it, const sp_node *node);

/* A def binds the same variables at each call, and one call may be an argument of another. So what
 * was bound from the term `first` on must not outlive its block or routine. */
static const order_term *end_scope(order_trial *it, size_t first, const order_term *value)
{
    for (size_t i = first; i < it->term_count; i++)
        it->terms[i].variable = NULL;
    return value;
}

/* Gives NULL if one of the block's tests fails, too. */
static const order_term *terms_of_block(order_trial *it, const sp_node *block)
{
    size_t first = it->term_count;
    for (size_t i = 0; i + 1 < block->count; i++) {
        const sp_node *step = block->kids[i];
        bool is_test = step->kind == SP_NODE_TEST, is_let = step->kind == SP_NODE_LET;
        const order_term *value = terms_of(it, is_test || is_let ? step->kids[0] : step);
        if (value == NULL || (is_test && value->is != NUMBER))
            return give_up(it);
        if (is_test && value->number == 0)
            return end_scope(it, first, NULL);
        if (is_let)
            bind(it, step->variable, value);
    }
    return end_scope(it, first, terms_of(it, sp_last(block)));
}

static const order_term *terms_of_invocation(order_trial *it, const sp_node *node,
                                             const order_term *arguments)
{
    const sp_node *lambda = node->routine->lambda;
    if (lambda == NULL || lambda->count != node->count + 1)
        return give_up(it);
    size_t first = it->term_count;
    for (size_t i = 0; i < node->count; arguments += sp_width(node->kids[i++]->type))
        bind(it, lambda->kids[i]->variable, arguments);
    return end_scope(it, first, terms_of(it, sp_last(lambda)));
}

/* The terms of all a node's kids, side by side. */
static const order_term *terms_of_kids(order_trial *it, const sp_node *node)
{
    size_t width = 0;
    for (size_t i = 0; i < node->count; i++)
        width += sp_width(node->kids[i]->type);
    order_term *all = new_terms(it, width), *at = all;
    for (size_t i = 0; all != NULL && i < node->count; i++) {
        const order_term *part = terms_of(it, node->kids[i]);
        if (part == NULL)
            return NULL;
        at = mempcpy(at, part, sp_width(node->kids[i]->type) * sizeof *at);
    }
    return all;
}

static const order_term *terms_of_operation(order_trial *it, const sp_node *node, order_term *made)
{
    const order_term *kids = node->count > 0 ? terms_of_kids(it, node) : made;
    if (kids == NULL)
        return NULL;
    switch (node->kind) {
    case SP_NODE_TUPLE:
        return kids;
    case SP_NODE_FIELD:
        return kids + node->first_field;
    case SP_NODE_INVOKE:
        return terms_of_invocation(it, node, kids);
    case SP_NODE_GET:
        for (size_t i = 0; i < sp_width(node->type); i++)
            made[i] = (order_term){kids->is, .path = {kids->path.column, node->field, i}};
        return kids->is >= OF_X && kids->path.member == NULL ? made : give_up(it);
    case SP_NODE_CALL:
        if (node->count == 0 || node->method->receiver == NULL)
            return give_up(it);
        *made = result_of(it, node, kids,
                          node->count == 2 ? kids + sp_width(node->kids[0]->type) : NULL);
        return it->has_failed ? NULL : made;
    default:
        return give_up(it);
    }
}

/* Gives NULL once the trial has failed. */
static const order_term *terms_of(order_trial *it, const sp_node *node)
{
    order_term *made = new_terms(it, sp_width(node->type));
    if (made == NULL || node->kind == SP_NODE_LAMBDA)
        return give_up(it);
    const order_term *value = NULL;
    switch (node->kind) {
    case SP_NODE_CONSTANT:
        if (node->type->storage->kind == SP_LONG)
            *made = (order_term){NUMBER, .number = node->constant.as.i64};
        else if (node->type->kind == SP_TY_BOOLEAN)
            *made = (order_term){NUMBER, .number = node->constant.as.flag};
        return made;
    case SP_NODE_VARIABLE:
        for (const order_term *note = made; note-- > it->terms;) {
            if (note->variable == node->variable)
                return note->value + node->first_field;
        }
        return made;
    case SP_NODE_BLOCK:
        value = terms_of_block(it, node);
        return value != NULL ? value : give_up(it);
    case SP_NODE_MATCH:
        for (size_t i = 0; value == NULL && !it->has_failed && i < node->count; i++)
            value = terms_of_block(it, node->kids[i]);
        return value != NULL ? value : give_up(it);
    default:
        return terms_of_operation(it, node, made);
    }
}

/* The sign of the comparison's result, if the fields have the trial's outcomes. */
static int run_trial(order_trial *it)
{
    it->term_count = 0;
    for (size_t side = 0; side < 2; side++) {
        size_t width = sp_width(it->sides[side]->type);
        order_term *columns = new_terms(it, width);
        for (size_t i = 0; columns != NULL && i < width; i++)
            columns[i] = (order_term){side == 0 ? OF_X : OF_Y, .path.column = i};
        bind(it, it->sides[side]->variable, columns);
    }
    const order_term *result = terms_of(it, it->order);
    it->has_failed |= result == NULL || !is_number(result);
    it->is_first = false;
    return it->has_failed ? 0 : sign_of(result->number);
}

/* Tries all the outcomes of the fields from `next` on. `sign` is what the earlier ones decide. */
static bool agrees(order_trial *it, const int *directions, size_t next, int sign)
{
    if (next == it->field_count)
        return run_trial(it) == sign && !it->has_failed;
    for (int outcome = -1; outcome <= 1; outcome++) {
        it->outcomes[next] = outcome;
        if (!agrees(it, directions, next + 1, sign != 0 ? sign : outcome * directions[next]))
            return false;
    }
    return true;
}

/* Whether the key would read an object that the comparison reaches only to break a tie. Where there
 * is no tie, that object may be null. */
static bool may_meet_null(const order_trial *it)
{
    for (size_t i = 1; i < it->field_count; i++) {
        if (it->fields[i].member != NULL && it->fields[i].column != it->fields->column)
            return true;
    }
    return false;
}

static sp_node *column_of(sp_compiler *c, sp_node *value, size_t column)
{
    sp_node *node = sp_node_new(c, SP_NODE_FIELD, sp_ty_leaf(value->type, column));
    node->first_field = column;
    return sp_node_add(c, node, value);
}

static sp_node *field_at(sp_compiler *c, sp_node *x, field_path path)
{
    sp_node *own = column_of(c, x, path.column);
    if (path.member == NULL)
        return own;
    sp_node *member = sp_node_add(c, sp_node_new(c, SP_NODE_GET, path.member->type), own);
    member->field = path.member;
    return column_of(c, member, path.member_column);
}

sp_node *sp_compared_fields(sp_compiler *c, const sp_node *order, sp_node *x, const sp_node *y)
{
    order_trial it = {order, {x, y}, .is_first = true};
    run_trial(&it);
    int directions[FIELDS_MAX];
    for (size_t i = 0; i < it.field_count; i++) {
        it.outcomes[i] = 1;
        directions[i] = run_trial(&it) < 0 ? -1 : 1;
        it.outcomes[i] = 0;
    }
    if (it.field_count == 0 || may_meet_null(&it) || !agrees(&it, directions, 0, 0))
        return NULL;
    sp_node *parts[FIELDS_MAX];
    for (size_t i = 0; i < it.field_count; i++)
        parts[i] = sp_expand(c, directions[i] < 0 ? "$reversed(a)" : "a",
                             field_at(c, x, it.fields[i]), NULL);
    return it.field_count == 1 ? *parts : sp_tuple(c, parts, it.field_count);
}
