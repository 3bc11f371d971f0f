#include "script/check/classes.h"

#include "base/hash.h"

static bool is_field(const sp_tree *member)
{
    return member->kind == SP_TREE_VAL || member->kind == SP_TREE_VAR;
}

static bool defines(const sp_tree *class, const char *names)
{
    const sp_tree *body = class->kids[SP_DEF_BODY];
    for (size_t i = 0; i < body->count; i++) {
        if (body->kids[i]->kind == SP_TREE_DEF && sp_among(body->kids[i]->name, names))
            return true;
    }
    return false;
}

static bool is_plain_value(sp_compiler *c, const sp_tree *class)
{
    const sp_tree *body = class->kids[SP_DEF_BODY], *params = class->kids[SP_DEF_LISTS];
    bool plain = class->kind == SP_TREE_CLASS && class->modifiers & SP_IS_CASE &&
                 class->count == SP_DEF_LISTS + 1 && class->kids[SP_DEF_TYPES]->count == 0 &&
                 class->kids[SP_DEF_RESULT]->count == 0 &&
                 !defines(class, "toString equals hashCode") &&
                 !sp_has_name(&c->promoted, class->name) && !sp_has_name(&c->extended, class->name);
    for (size_t i = 0; plain && i < body->count; i++)
        plain = body->kids[i]->kind == SP_TREE_DEF;
    for (size_t i = 0; plain && i < params->count; i++)
        plain = (params->kids[i]->modifiers & SP_IS_VAR) == 0;
    return plain;
}

static const sp_ty *plain_type(sp_compiler *c, sp_declared *declared)
{
    const sp_symbol *definition = declared->constructor;
    size_t count = definition->param_count;
    const sp_ty **parts = sp_new(c, count * sizeof(sp_ty *));
    const char **fields = sp_new(c, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        const sp_param *param = &definition->params[i];
        sp_point_at(c, param->tree->place);
        if (param->tree->repeated || param->tree->by_name ||
            strpbrk(param->tree->name, " :") != NULL)
            sp_reject(c, "such a field is not supported");
        parts[i] = param->type;
        fields[i] = param->tree->name;
    }
    return sp_ty_make(c, (sp_ty){SP_TY_CLASS, declared->tree->name, count, parts, fields,
                                 .hides_parts = true, .template = &declared->template});
}

/* The members that Scala writes for a case class or a case object. */
static const sp_tree *derive_members(sp_compiler *c, const sp_tree *class)
{
    const sp_tree *params = class->kids[SP_DEF_LISTS];
    const char *shown = "\"\"", *equal = "true", *all = "";
    for (size_t i = 0; i < params->count; i++) {
        const char *name = sp_text(c, "`%s`", params->kids[i]->name), *comma = i > 0 ? "," : "";
        shown = sp_text(c, "%s + \"%s\" + this.%s", shown, comma, name);
        equal = sp_text(c, "%s && this.%s == other.%s", equal, name, name);
        all = sp_text(c, "%sthis.%s, ", all, name);
    }
    bool is_object = class->kind == SP_TREE_OBJECT;
    const char *code =
        sp_text(c,
                "def toString: String = \"%s\" + %s\n"
                "def equals(that: AnyRef): Boolean = that match { case other: This => %s; case _ "
                "=> false }\n"
                "def hashCode: Int = $hashOfProduct(\"%s\", %s)",
                class->name, is_object ? "\"\"" : sp_text(c, "\"(\" + %s + \")\"", shown), equal,
                class->name, all);
    return sp_parse_code(c, code);
}

/* Each parent's own order goes before those of the earlier parents, less what they have. */
static void add_ancestors(sp_compiler *c, sp_template *template, const sp_ty *parent)
{
    const sp_template *of = parent->template;
    const sp_ty **all =
        sp_new(c, (template->ancestor_count + of->ancestor_count + 1) * sizeof(sp_ty *));
    size_t count = 0;
    for (size_t i = 0; i <= of->ancestor_count; i++) {
        const sp_template *next = i == 0 ? of : of->ancestors[i - 1]->template;
        bool known = false;
        for (size_t j = 0; j < template->ancestor_count; j++)
            known |= template->ancestors[j]->template == next;
        if (!known)
            all[count++] = sp_ty_as(c, parent, next);
    }
    for (size_t i = 0; i < template->ancestor_count; i++)
        all[count++] = template->ancestors[i];
    template->ancestors = all;
    template->ancestor_count = count;
}

static const sp_ty *resolve_parent(sp_compiler *c, const sp_scope *scope, const sp_tree *parent)
{
    const sp_ty *type = sp_resolve(c, scope, parent->kids[0], NULL);
    if (type->kind == SP_TY_SEQ && sp_is(type->name, "Iterator"))
        type = sp_library_class(c, "MutableIterator", type->parts, 1);
    if (type->kind == SP_TY_FUNCTION && sp_is(type->name, "Ordering"))
        type = sp_function_class(c, type);
    if (type->kind == SP_TY_FUNCTION && type->name == NULL)
        type = sp_function_class(c, type);
    if (type->kind != SP_TY_OBJECT || type->template == NULL)
        sp_reject(c, "extending %.200s is not supported", type->text);
    if (sp_declaration(type)->state != SP_READ)
        sp_reject(c, "%.200s extends itself", type->text);
    if (sp_declaration(type)->is_taken_as_final)
        sp_reject(c,
                  "%.200s has been used as a class that nothing extends; enter both together, "
                  "with :paste",
                  type->text);
    return type;
}

static void read_object_class(sp_compiler *c, sp_declared *declared, const sp_scope *scope)
{
    const sp_tree *tree = declared->tree, *parents = tree->kids[SP_DEF_RESULT];
    sp_template *template = &declared->template;
    bool is_library = tree->place.source->name == NULL;
    if (is_library && sp_among(tree->name, "MutableArray MutableIterator"))
        template->name += strlen("Mutable");
    for (size_t i = 0; i < tree->kids[SP_DEF_TYPES]->count; i++) {
        const sp_tree *name = tree->kids[SP_DEF_TYPES]->kids[i];
        if (i + 1 == SP_BINDINGS_MAX)
            sp_reject(c, "a class is limited to %d type parameters", SP_BINDINGS_MAX - 1);
        template->types[template->type_count++] =
            sp_ty_make(c, (sp_ty){SP_TY_PARAMETER, .name = name->name});
        template->covariant |= (name->modifiers & SP_IS_COVARIANT ? 1U : 0) << i;
        sp_declare(c, &scope, (sp_scope){.name = name->name, .type = template->types[i]});
    }
    template->box = !is_library                     ? SP_NO_BOX
                    : sp_is(tree->name, "Any")      ? SP_ANY
                    : sp_is(tree->name, "Nullable") ? SP_NULLABLE
                    : parents->count > 0 && sp_is(parents->kids[0]->kids[0]->name, "Any")
                        ? SP_CLASS_OF_ANY
                        : SP_NO_BOX;
    declared->type = sp_ty_make(c, (sp_ty){SP_TY_OBJECT, template->name, template->type_count,
                                           template->types, .template = template});
    if (!is_library || !sp_is(tree->name, "AnyRef"))
        add_ancestors(c, template, sp_library_class(c, "AnyRef", NULL, 0));
    for (size_t i = 0; i < parents->count; i++)
        add_ancestors(c, template, resolve_parent(c, scope, parents->kids[i]));
    template->has_identity =
        defines(tree, "equals") || (tree->modifiers & (SP_IS_CASE | SP_IS_ABSTRACT)) == 0;
    if (tree->modifiers & SP_IS_CASE)
        declared->derived = derive_members(c, tree);
}

static void read_declaration(sp_compiler *c, sp_declared *declared)
{
    const sp_tree *tree = declared->tree;
    /* A plain value cannot contain itself. */
    if (declared->state == SP_BEING_READ && declared->type == NULL) {
        sp_promote(c, tree->name);
        sp_reject(c, "`%s` is defined by itself", tree->name);
    }
    if (declared->state != SP_UNREAD)
        return;
    if (sp_among(tree->name, "List Option"))
        sp_reject(c, "a class with the name of the built-in %s is not supported", tree->name);
    sp_place outer = c->here;
    sp_descend(c);
    SP_SAVE(c, *declared);
    declared->state = SP_BEING_READ;
    declared->template.name = tree->name;
    const sp_scope *scope = sp_scope_inside(c, declared->scope, declared->home);
    declared->constructor = SP_NEW(c, (sp_symbol){.tree = tree, .scope = scope});
    SP_APPEND(c, declared->constructors, declared->constructor);
    for (size_t i = 0; i < tree->kids[SP_DEF_BODY]->count; i++) {
        const sp_tree *it = tree->kids[SP_DEF_BODY]->kids[i];
        if (it->kind == SP_TREE_DEF && sp_is(it->name, "this"))
            SP_APPEND(c, declared->constructors,
                      SP_NEW(c, (sp_symbol){.tree = it, .scope = scope}));
    }
    if (is_plain_value(c, tree)) {
        sp_read_signature(c, declared->constructor);
        declared->type = plain_type(c, declared);
    } else {
        read_object_class(c, declared, scope);
    }
    declared->constructor->result = declared->type;
    declared->state = SP_READ;
    c->depth--;
    c->here = outer;
}

sp_symbol *sp_constructor_of(sp_compiler *c, sp_declared *declared)
{
    if (declared->tree->kind == SP_TREE_ALIAS) {
        const sp_ty *arguments[SP_BINDINGS_MAX];
        size_t count = sp_min(declared->tree->kids[0]->count, SP_BINDINGS_MAX);
        for (size_t i = 0; i < count; i++)
            arguments[i] = &sp_ty_nothing;
        const sp_ty *type = sp_declared_type(c, declared, arguments, count);
        if (type->template == NULL || type->count != count)
            sp_reject(c, "`new %s` is not supported", declared->tree->name);
        declared = sp_declaration(type);
    }
    read_declaration(c, declared);
    sp_read_signature(c, declared->constructor);
    return declared->constructor;
}

const sp_ty *sp_declared_type(sp_compiler *c, sp_declared *declared, const sp_ty *const *arguments,
                              size_t count)
{
    const sp_tree *tree = declared->tree, *names = tree->kids[SP_DEF_TYPES];
    if (count != names->count)
        sp_reject(c, "%s takes %zu type%s in brackets, not %zu", tree->name, names->count,
                  names->count == 1 ? "" : "s", count);
    if (tree->kind == SP_TREE_ALIAS) {
        const sp_scope *scope = declared->scope != NULL ? declared->scope : declared->home->scope;
        for (size_t i = 0; i < count; i++)
            sp_declare(c, &scope, (sp_scope){.name = names->kids[i]->name, .type = arguments[i]});
        sp_descend(c);
        const sp_ty *type = sp_resolve(c, scope, tree->kids[1], NULL);
        c->depth--;
        return type;
    }
    read_declaration(c, declared);
    if (count == 0)
        return declared->type;
    sp_ty type = *declared->type;
    type.parts = arguments;
    return sp_ty_make(c, type);
}

const sp_ty *sp_library_class(sp_compiler *c, const char *name, const sp_ty *const *arguments,
                              size_t count)
{
    const sp_scope *found = sp_find_predefined(c, sp_text(c, "new.%s", name));
    if (found == NULL)
        sp_reject(c, "%s is not supported", name);
    return sp_declared_type(c, found->declared, arguments, count);
}

bool sp_is_local(const sp_ty *type)
{
    return !sp_declaration(type)->home->global;
}

static void add_member(sp_compiler *c, sp_class_state *state, sp_class_member member)
{
    state->members = sp_with_room(c, state->members, state->member_count, sizeof member);
    state->members[state->member_count++] = member;
}

static void add_body(sp_compiler *c, sp_class_state *state, const sp_ty *level, const sp_tree *body)
{
    for (size_t i = 0; i < body->count; i++) {
        const sp_tree *tree = body->kids[i];
        sp_point_at(c, tree->place);
        const sp_tree *value = is_field(tree) ? tree->kids[tree->count - 1] : NULL;
        const char *name = tree->kind == SP_TREE_VAL ? tree->kids[0]->name : tree->name;
        if (tree->kind == SP_TREE_DEF && !sp_is(name, "this"))
            add_member(c, state,
                       (sp_class_member){name, tree, level,
                                         .is_abstract = tree->kids[SP_DEF_BODY] == NULL});
        else if (value != NULL)
            add_member(c, state,
                       (sp_class_member){name != NULL ? name : "_", tree, level,
                                         .is_abstract = value->kind == SP_TREE_TYPED &&
                                                        value->kids[0] == NULL});
    }
}

static void add_level(sp_compiler *c, sp_class_state *state, const sp_ty *level)
{
    const sp_tree *class = sp_declaration(level)->tree;
    for (size_t list = SP_DEF_LISTS; level->kind == SP_TY_OBJECT && list < class->count; list++) {
        for (size_t i = 0; i < class->kids[list]->count; i++) {
            const sp_tree *param = class->kids[list]->kids[i];
            /* A mere parameter is its class's own, whatever the others call theirs. */
            bool is_own = param->modifiers == 0 && (class->modifiers & SP_IS_CASE) == 0;
            const char *name = is_own ? sp_text(c, "%s %s", param->name, class->name) : param->name;
            add_member(c, state, (sp_class_member){name, param, .level = level});
        }
    }
    add_body(c, state, level, class->kids[SP_DEF_BODY]);
}

static const sp_ty *level_of(sp_compiler *c, const sp_ty *type, size_t index)
{
    return index == 0 ? type : sp_ty_as(c, type, type->template->ancestors[index - 1]->template);
}

/* It is odd, which marks a frozen object. Two classes of one name differ by their order. */
static uint64_t serial_of(const sp_program *program, const sp_ty *type)
{
    uint64_t namesakes = 0;
    for (size_t i = 0; i < program->classes.count; i++)
        namesakes += sp_is(program->classes.each[i]->type->text, type->text);
    return sp_checksum(type->text, strlen(type->text), namesakes) | 1;
}

sp_class_state *sp_state_of(sp_compiler *c, const sp_ty *type)
{
    sp_declared *declared = sp_declaration(type);
    for (size_t i = 0; i < declared->classes.count; i++) {
        if (sp_ty_same(declared->classes.each[i]->class.type, type))
            return declared->classes.each[i];
    }
    sp_take_step(c);
    sp_place outer = c->here;
    sp_program *program = c->program;
    bool is_array = declared->tree->place.source->name == NULL && sp_is(type->name, "Array");
    sp_class_state *state =
        SP_NEW(c, (sp_class_state){.class = {type, (uint32_t)program->classes.count,
                                             serial_of(program, type), .is_array = is_array}});
    state->self = sp_variable_new(c, (sp_variable){.type = type});
    SP_SAVE(c, declared->classes);
    SP_SAVE(c, program->classes);
    SP_APPEND(c, declared->classes, state);
    SP_APPEND(c, program->classes, &state->class);
    /* What a case class gets overrides only AnyRef, which is last. */
    size_t last = type->template->ancestor_count;
    for (size_t i = 0; i <= last; i++) {
        for (size_t j = 0; i == last && j < last; j++) {
            const sp_ty *level = level_of(c, type, j);
            if (sp_declaration(level)->derived != NULL)
                add_body(c, state, level, sp_declaration(level)->derived);
        }
        add_level(c, state, level_of(c, type, i));
    }
    c->here = outer;
    return state;
}

static void set_field(sp_compiler *c, sp_node *block, sp_class_state *state, const sp_tree *tree,
                      sp_node *value)
{
    sp_class_member *member = state->members;
    while (member->tree != tree)
        member++;
    if (member->is_abstract)
        return;
    sp_node *set = sp_node_new(c, SP_NODE_SET, &sp_ty_unit);
    set->field = sp_field_of(c, state, member);
    value = sp_coerce(c, value != NULL ? value : member->initial, set->field->type);
    sp_node_add(c, block, sp_node_add(c, sp_node_add(c, set, state->self), value));
}

/* Sets the parameters of a class, and then those of the classes above it. */
static void set_parameters(sp_compiler *c, sp_node *block, sp_class_state *state,
                           const sp_ty *level, sp_node *arguments)
{
    sp_declared *declared = sp_declaration(level);
    const sp_symbol *constructor = sp_constructor_of(c, declared);
    const sp_scope *scope = sp_level_scope(c, level, NULL);
    arguments = sp_keep(c, block, arguments, false);
    for (size_t i = 0; i < constructor->param_count; i++) {
        const sp_tree *param = constructor->params[i].tree;
        set_field(c, block, state, param, sp_part(c, arguments, i));
        sp_declare(c, &scope, (sp_scope){.name = param->name, .value = sp_part(c, arguments, i)});
    }
    const sp_tree *parents = declared->tree->kids[SP_DEF_RESULT];
    if (parents->count == 0)
        return;
    const sp_tree *call = parents->kids[0];
    const sp_ty *parent = sp_resolve(c, scope, call->kids[0], NULL);
    if (parent->kind != SP_TY_OBJECT)
        return;
    sp_symbol *inherited = sp_constructor_of(c, sp_declaration(parent));
    sp_arguments list = {call->kids + 1, call->count - 1,
                         sp_new(c, call->count * sizeof(sp_node *))};
    sp_invocation invocation = {scope,          parent,          parent->name,
                                .lists = &list, .list_count = 1, .wants_arguments = true};
    set_parameters(c, block, state, parent, sp_call_one_of(c, &invocation, NULL, &inherited, 1));
}

/* Makes the routine that sets an object's fields, and runs the bodies of its class and ancestors.
 */
static void make_initialiser(sp_compiler *c, sp_class_state *state, sp_node *const *values,
                             size_t count)
{
    const sp_ty *type = state->class.type;
    SP_SAVE(c, state->initialiser);
    sp_routine *routine = state->initialiser = sp_routine_new(c, &state->class);
    routine->result = &sp_ty_unit;
    sp_node *lambda = sp_node_add(c, sp_node_new(c, SP_NODE_LAMBDA, NULL), state->self);
    for (size_t i = 0; i < count; i++)
        sp_node_add(c, lambda, sp_variable_new(c, (sp_variable){.type = values[i]->type}));
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    set_parameters(c, block, state, type, sp_tuple(c, lambda->kids + 1, count));
    for (size_t i = type->template->ancestor_count + 1; i-- > 0;) {
        const sp_ty *level = level_of(c, type, i);
        const sp_tree *body = sp_declaration(level)->tree->kids[SP_DEF_BODY];
        for (size_t j = 0; j < body->count; j++) {
            const sp_tree *tree = body->kids[j];
            if (is_field(tree))
                set_field(c, block, state, tree, NULL);
            else if (tree->kind < SP_TREE_VAL)
                sp_node_add(c, block,
                            sp_check(c, sp_level_scope(c, level, state->self), tree, &sp_ty_unit));
        }
    }
    sp_node_add(c, block, sp_unit(c));
    routine->lambda = sp_with_last(c, sp_node_add(c, lambda, block), block);
}

sp_node *sp_construct(sp_compiler *c, const sp_ty *type, sp_node *const *values, size_t count)
{
    if (sp_declaration(type)->tree->modifiers & SP_IS_ABSTRACT)
        sp_reject(c, "%.200s is abstract, so it has no objects of its own", type->text);
    sp_class_state *state = sp_state_of(c, type);
    sp_node *blank = sp_node_new(c, SP_NODE_NEW, type);
    blank->class = &state->class;
    SP_SAVE(c, state->class.is_made);
    state->class.is_made = true;
    if (state->class.is_array && count > 0)
        return sp_node_add(c, blank, values[0]);
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node **all = sp_new(c, (count + 1) * sizeof(sp_node *));
    for (size_t i = 0; i < count; i++)
        all[i + 1] = sp_keep(c, block, sp_storable(c, values[i]), false);
    if (state->initialiser == NULL)
        make_initialiser(c, state, all + 1, count);
    all[0] = sp_keep(c, block, blank, false);
    sp_node_add(c, block, sp_invoke(c, state->initialiser, all, count + 1));
    return sp_node_add(c, block, all[0]);
}

/* The order of the fields does not depend on the type arguments, so an Either[A, Nothing] can be
 * read as any Either[A, B]. */
static void lay_out(sp_compiler *c, sp_class_state *state)
{
    sp_class *class = &state->class;
    SP_SAVE(c, *state);
    state->is_finished = true;
    class->field_words = 1;
    c->program->has_rdds_in_objects |= sp_ty_has(class->type, SP_TY_HANDLE);
    for (size_t i = 0; i < state->member_count && !class->is_array; i++) {
        sp_class_member *member = &state->members[i];
        if (member->tree->kind == SP_TREE_DEF || member->is_abstract ||
            sp_declaration(class->type)->tree->modifiers & SP_IS_ABSTRACT)
            continue;
        sp_field *field = sp_field_of(c, state, member);
        field->offset = class->field_words;
        class->field_words += field->type->words;
        c->program->has_rdds_in_objects |= sp_ty_has(field->type, SP_TY_HANDLE);
        SP_APPEND(c, class->fields, field);
    }
}

/* Gives what makes two equal objects of a class differ in their bytes, or NULL. */
static const char *hidden_difference(const sp_class_state *state)
{
    const sp_tree *class = sp_declaration(state->class.type)->tree;
    bool is_own = class->place.source->name != NULL;
    if (is_own && defines(class, "equals"))
        return "an `equals` of its own";
    for (size_t i = 0; i < state->member_count; i++) {
        const sp_class_member *member = &state->members[i];
        const sp_tree *tree = member->tree;
        if (member->field.type == NULL)
            continue;
        if ((is_own || sp_box_of(state->class.type) == SP_CLASS_OF_ANY) &&
            sp_ty_needs_value_key(member->field.type))
            return "a BigDecimal or a Row";
        if (is_own && class->kind == SP_TREE_CLASS && class->modifiers & SP_IS_CASE &&
            (tree->kind == SP_TREE_VAR ||
             (tree->kind == SP_TREE_VAL && sp_is(member->field.type->name, "Lazy"))))
            return "a var or a lazy val that `equals` ignores";
    }
    return NULL;
}

/* Whether equal objects of a class may be stored apart, though a value key can make them alike. */
static bool needs_value_key(const sp_class_state *state)
{
    const sp_ty *type = state->class.type;
    bool needs = sp_box_of(type) == SP_CLASS_OF_ANY && sp_among(type->name, "AnyNumber AnyItems");
    for (size_t i = 0; !needs && i < state->member_count; i++) {
        const sp_ty *field = state->members[i].field.type;
        needs = field != NULL && sp_ty_has(field, SP_TY_OBJECT) &&
                (sp_ty_has(field, SP_TY_SET) || sp_ty_has(field, SP_TY_MAP));
    }
    return needs;
}

static _Noreturn void refuse_key(sp_compiler *c, const sp_ty *type, const char *what)
{
    sp_reject(c,
              "%.200s is not supported as a key, or compared inside another value, since it may "
              "have %s; use a tuple, or a case class with only parameters and defs",
              type->text, what);
}

/* Gives whether the class's objects are compared, as they are if any of its ancestors' are. */
static bool check_if_compared(sp_compiler *c, const sp_class_state *state)
{
    const sp_ty *type = state->class.type, *level = type;
    for (size_t i = 0; sp_declaration(level)->compared_at.source == NULL; i++) {
        if (i == type->template->ancestor_count)
            return false;
        level = type->template->ancestors[i];
    }
    sp_declared *declared = sp_declaration(level);
    const sp_tree *class = sp_declaration(type)->tree;
    const char *what = hidden_difference(state);
    sp_place outer = c->here;
    sp_point_at(c, declared->compared_at);
    /* A refusal leaves it unset, and so is not repeated after each later statement. */
    SP_SAVE(c, declared->compared_at);
    declared->compared_at.source = NULL;
    if (what != NULL)
        refuse_key(c, level, what);
    if (needs_value_key(state))
        sp_promote(c, "$EqualityKey");
    for (size_t i = 0; class->place.source->name != NULL && class->modifiers & SP_IS_CASE &&
                       i < state->member_count;
         i++) {
        const sp_class_member *member = &state->members[i];
        if (member->level == type && member->tree->kind == SP_TREE_PARAM &&
            member->field.type != NULL)
            sp_require_comparable(c, member->field.type);
    }
    declared->compared_at = c->here;
    c->here = outer;
    return true;
}

/* The classes that extend a key's type are known only at the end, and their fields lead to more. */
static void check_compared_classes(sp_compiler *c)
{
    for (size_t before = SIZE_MAX, count = 0; count != before;) {
        before = count;
        count = 0;
        for (size_t i = 0; i < c->program->classes.count; i++) {
            const sp_class_state *state = (sp_class_state *)c->program->classes.each[i];
            count += state->class.is_made && check_if_compared(c, state);
        }
    }
}

void sp_finish_classes(sp_compiler *c)
{
    for (bool changed = true; changed;) {
        changed = sp_fill_virtuals(c);
        for (size_t i = 0; i < c->program->classes.count; i++) {
            sp_class_state *state = (sp_class_state *)c->program->classes.each[i];
            if (!state->is_finished) {
                lay_out(c, state);
                changed = true;
            }
        }
    }
    check_compared_classes(c);
}

void sp_require_comparable(sp_compiler *c, const sp_ty *type)
{
    if (type->kind == SP_TY_OBJECT && type->template != NULL && type->template->has_identity)
        sp_reject(c,
                  "%.200s is not supported as a key, or compared inside another value; use a "
                  "case class without an `equals` of its own, a tuple or a List",
                  type->text);
    bool is_class = type->kind == SP_TY_OBJECT && type->template != NULL;
    if (is_class) {
        SP_SAVE(c, sp_declaration(type)->compared_at);
        sp_declaration(type)->compared_at = c->here;
    }
    for (size_t i = 0; sp_ty_has(type, SP_TY_OBJECT) && i < type->count; i++) {
        if (is_class && sp_ty_needs_value_key(type->parts[i]))
            refuse_key(c, type, "a BigDecimal or a Row");
        sp_require_comparable(c, type->parts[i]);
    }
}
