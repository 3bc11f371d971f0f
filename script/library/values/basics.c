/* script/library/values/basics.c: what every value has, tuples, Booleans, printing and failing. */
#include "script/library/values/basics.h"

#include <errno.h>

#include "formats/print/print.h"
#include "formats/text/utf8.h"

enum { PRINT_BUFFER_BYTES = 256, PREVIEW_BYTES = 600 };

static bool rows_equal(sp_machine *m, const sp_type *type, const sp_column *a, size_t a_row,
                       const sp_column *b, size_t b_row);

static bool lists_equal(sp_machine *m, const sp_type *item, sp_column a, sp_column b)
{
    int64_t size = (int64_t)sp_list_size(*a.lists);
    bool equal = (uint64_t)size == sp_list_size(*b.lists);
    sp_mark mark = m->top;
    for (int64_t i = 0; equal && i < size; i++, sp_release_to(m, mark)) {
        equal = a.lists->stored == NULL && b.lists->stored == NULL
                    ? rows_equal(m, item, a.items->columns, a.lists->first + (size_t)i,
                                 b.items->columns, b.lists->first + (size_t)i)
                    : rows_equal(m, item, sp_items_at(m, item, a, &i, 1), 0,
                                 sp_items_at(m, item, b, &i, 1), 0);
    }
    return equal;
}

SP_INLINE bool strings_equal(spill_str a, spill_str b)
{
    /* Whether the lengths agree is hard to predict, so short strings do not branch on it. */
    return b.len <= 16 ? (a.len == b.len) & sp_equal_padded(a.ptr, b.ptr, b.len)
                       : a.len == b.len && memcmp(a.ptr, b.ptr, a.len) == 0;
}

static bool rows_equal(sp_machine *m, const sp_type *type, const sp_column *a, size_t a_row,
                       const sp_column *b, size_t b_row)
{
    bool equal = true;
    for (size_t i = 0; equal && i < type->width; i++, a++, b++) {
        const sp_type *field = type->fields[i];
        if (field->kind == SP_LONG)
            equal = a->longs[a_row] == b->longs[b_row];
        else if (field->kind == SP_DOUBLE)
            equal = a->doubles[a_row] == b->doubles[b_row];
        else if (field->kind == SP_BOOL)
            equal = a->bools[a_row] == b->bools[b_row];
        else if (field->kind == SP_STRING)
            equal = strings_equal(a->strings[a_row], b->strings[b_row]);
        else
            equal = lists_equal(m, field->parts[0],
                                (sp_column){.lists = a->lists + a_row, .items = a->items},
                                (sp_column){.lists = b->lists + b_row, .items = b->items});
    }
    return equal;
}

SP_KERNEL(equal_longs, bools, a.longs[i] == b.longs[i])
SP_KERNEL(equal_strings, bools, strings_equal(a.strings[i], b.strings[i]))
SP_KERNEL(equal_rows, bools,
          rows_equal(site->m, sp_arg_type(site, 0)->storage, site->args[0], i, site->args[1], i))

/* Compares with a constant of at most eight bytes, which is then one word. */
static void equal_to_word(sp_site *site)
{
    const spill_str *texts = site->args[0]->strings, constant = *site->args[1]->strings;
    const uint64_t word = sp_load_short(constant.ptr, constant.len);
    const uint64_t mask = sp_load_short("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", constant.len);
    const size_t rows = site->rows;
    bool *equal = sp_result(site)->bools;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        equal[i] = (((sp_load64(texts[i].ptr) & mask) ^ word) | (texts[i].len ^ constant.len)) == 0;
}

static void equals(sp_site *site)
{
    const sp_ty *type = sp_arg_type(site, 0);
    for (size_t i = 0; i < 2; i++)
        site->args[i] = sp_canonical(site->m, type, site->args[i], site->rows);
    sp_kind kind = type->storage->kind;
    if (kind == SP_STRING && site->node->kids[1]->kind == SP_NODE_CONSTANT && site->rows > 1 &&
        site->args[1]->strings->len <= sizeof(uint64_t))
        equal_to_word(site);
    else
        (kind == SP_LONG ? equal_longs : kind == SP_STRING ? equal_strings : equal_rows)(site);
}

static sp_node *check_key(sp_compiler *c, sp_node *call)
{
    sp_require_comparable(c, call->kids[0]->type);
    return call;
}

static sp_node *comparable(sp_compiler *c, sp_node *call)
{
    return check_key(c, call)->kids[0];
}

/* Scala would compare them by identity, which nobody means. */
static sp_node *refuse_arrays(sp_compiler *c, sp_node *call)
{
    if (sp_is(call->kids[0]->type->name, "Array"))
        sp_reject(c, "comparing Arrays is not supported; use sameElements, or toList");
    return check_key(c, call);
}

static sp_node *copy_objects(sp_compiler *c, sp_node *call)
{
    (void)c;
    return sp_ty_has(call->type, SP_TY_OBJECT) ? call : call->kids[0];
}

static void canonical(sp_site *site)
{
    site->result = sp_canonical(site->m, sp_arg_type(site, 0), site->args[0], site->rows);
}

typedef struct string_printer {
    sp_printer printer;
    sp_machine *m;
    size_t bytes_max;
} string_printer;

static bool add_text(sp_printer *printer, spill_str text, bool ends_line)
{
    (void)ends_line;
    string_printer *it = (string_printer *)printer;
    size_t room = it->bytes_max - it->m->text.bytes;
    return sp_buffer_append(printer->env, &it->m->text, text.ptr, sp_min(text.len, room)) &&
           text.len <= room;
}

static spill_str text_of(sp_site *site, size_t row, size_t bytes_max)
{
    char buffer[PRINT_BUFFER_BYTES + SP_PAD];
    sp_machine *m = site->m;
    string_printer it = {
        {m->env, SP_STYLE_SCALA, add_text, buffer, .capacity_bytes = PRINT_BUFFER_BYTES},
        m,
        bytes_max};
    if (!sp_print_value(&it.printer, sp_arg_type(site, 0)->storage, site->args[0], row)) {
        sp_must(m, sp_ok(m->env));
        const char *text = m->text.data;
        /* The last character may have been cut in two. */
        while (m->text.bytes > 0 && (text[--m->text.bytes] & 0xC0) == 0x80) {
        }
        sp_text_add(m, spill_cstr("...").as.bytes);
    }
    return sp_text_take(m);
}

SP_KERNEL(to_string, strings, text_of(site, i, SIZE_MAX))
SP_KERNEL(preview, strings, text_of(site, i, PREVIEW_BYTES))

/* The value with the text of each wrapper in it, such as a Match, in place of its content. */
static sp_node *show_wrappers(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    sp_ty type = *value->type;
    if (!sp_needs_showing(c, &type))
        return value;
    if (type.kind == SP_TY_WRAPPER || type.kind == SP_TY_OBJECT || type.kind == SP_TY_STRING)
        return sp_expand(c, "a.toString", value, NULL);
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    if (sp_ty_has_items(&type)) {
        value = sp_expand(c, "a.toList.map(_.$shown)", value, NULL);
    } else {
        sp_node **parts = sp_new(c, type.count * sizeof(sp_node *));
        value = sp_keep(c, block, value, false);
        for (size_t i = 0; i < type.count; i++)
            parts[i] = sp_expand(c, "a.$shown", sp_part(c, value, i), NULL);
        value = sp_tuple(c, parts, type.count);
    }
    type.parts = value->type->parts;
    return sp_end_block(c, block, sp_retyped(c, value, sp_ty_make(c, type)));
}

static sp_node *check_printable(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    if (value->type->kind != SP_TY_HANDLE)
        sp_check_printed_rows(c, call);
    if (sp_ty_has(value->type, SP_TY_HANDLE) && value->type->kind != SP_TY_HANDLE)
        sp_reject(c, "%.200s cannot be printed", value->type->text);
    if (value->type->kind == SP_TY_HANDLE)
        return sp_expand(c, "a; b", value, sp_string(c, spill_cstr(value->type->text).as.bytes));
    if (sp_needs_showing(c, value->type) && value->type->kind != SP_TY_WRAPPER)
        return sp_expand(c,
                         value->type->kind == SP_TY_STRING
                             ? "val text = a; if ($isNull(text)) \"null\" else text"
                             : "a.$shown.$asStored",
                         value, NULL);
    return value->type->kind == SP_TY_STRING ? value : call;
}

void sp_print_strings(sp_machine *m, const spill_str *texts, size_t count, bool as_lines)
{
    FILE *to = m->printed;
    if (to == NULL)
        return;
    flockfile(to);
    /* Short texts are joined first, since a call of fwrite costs more than copying one. */
    char joined[64 << 10];
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (texts[i].len >= sizeof joined - bytes) {
            fwrite_unlocked(joined, 1, bytes, to);
            fwrite_unlocked(texts[i].ptr, 1, texts[i].len, to);
            bytes = 0;
        } else {
            memcpy(joined + bytes, texts[i].ptr, texts[i].len);
            bytes += texts[i].len;
        }
        joined[bytes] = '\n';
        bytes += as_lines;
    }
    fwrite_unlocked(joined, 1, bytes, to);
    bool failed = ferror_unlocked(to);
    funlockfile(to);
    sp_must(m, !failed || sp_fail_errno(m->env, errno, "cannot print"));
}

static void print(sp_site *site)
{
    sp_print_strings(site->m, site->args[0]->strings, 1, sp_variant(site));
}

static void print_error(sp_site *site)
{
    if (site->m->printed != NULL)
        fwrite(site->args[0]->strings->ptr, 1, site->args[0]->strings->len, stderr);
}

/* The arguments are an exception's class and its message. */
static void fail(sp_site *site)
{
    spill_str name = *site->args[0]->strings, message = *site->args[1]->strings;
    sp_throw(site, memcpy(SP_ZEROES(site->m, char, name.len + 1), name.ptr, name.len), "%.*s",
             (int)sp_min(message.len, PREVIEW_BYTES), message.ptr);
}

static void no_match(sp_site *site)
{
    spill_str value = text_of(site, 0, PREVIEW_BYTES / 4);
    if (sp_arg_type(site, 0)->kind == SP_TY_STRING)
        sp_throw(site, "MatchError", "no case matches %s",
                 sp_quote(site->m, site->args[0]->strings[0]));
    sp_throw(site, "MatchError", "no case matches %.*s", (int)value.len, value.ptr);
}

static sp_node *show_subject(sp_compiler *c, sp_node *call)
{
    sp_node *value = call->kids[0];
    return sp_needs_showing(c, value->type) && !sp_ty_has(value->type, SP_TY_HANDLE)
               ? sp_expand(c, "$failWith(\"MatchError\", \"no case matches \" + a.$shown.$preview)",
                           value, NULL)
               : call;
}

static sp_node *list_fields(sp_compiler *c, sp_node *call)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *whole = sp_keep(c, block, call->kids[0], false);
    if (whole->type->kind != SP_TY_TUPLE &&
        (whole->type->kind != SP_TY_CLASS || whole->type->template == NULL))
        sp_reject(c, "listing the fields of %.200s is not supported; name each of them",
                  whole->type->text);
    sp_node *list = sp_node_new(c, SP_NODE_LIST, call->type);
    for (size_t i = 0; i < whole->type->count; i++)
        sp_node_add(c, list, sp_coerce(c, sp_part(c, whole, i), call->type->parts[0]));
    return sp_end_block(c, block, list);
}

static sp_node *retype(sp_compiler *c, sp_node *call)
{
    return sp_retyped(c, call->kids[0], call->type);
}

static sp_node *unwrap(sp_compiler *c, sp_node *call)
{
    return sp_retyped(c, call->kids[0], call->kids[0]->type->parts[0]);
}

SP_KERNEL(negate, bools, !a.bools[i])

static const sp_method methods[] = {
    {"A", "== equals", "(that: A): Boolean", .kernel = equals, .rewrite = refuse_arrays},
    {"A", "!=", "(that: A): Boolean", .body = "!(this == that)"},
    {"A", "toString", ": String", .kernel = to_string, .rewrite = check_printable},
    {"A", "+", "(that: String): String", .body = "this.toString + that"},
    {"A", "->", "(that: B): (A, B)", .body = "(this, that)"},
    {"(A, B)", "swap", ": (B, A)", .body = "(this._2, this._1)"},
    {"A => B", "andThen", "(g: B => C): A => C", .body = "(x: A) => g(this(x))"},
    {"A => B", "compose", "(g: C => A): C => B", .body = "(x: C) => this(g(x))"},
    {"(A, B) => R", "tupled", ": ((A, B)) => R", .body = "(t: (A, B)) => this(t._1, t._2)"},
    {"(A, B, C) => R", "tupled", ": ((A, B, C)) => R",
     .body = "(t: (A, B, C)) => this(t._1, t._2, t._3)"},
    {"A", "productIterator", ": Iterator[Any]", .rewrite = list_fields},
    {"A", "productElement", "(n: Int): Any", .body = "this.productIterator.toList(n)"},
    {"A", "productArity", ": Int", .body = "this.productIterator.size"},
    {"A", "getClass eq ne", "", .refusal = "; types are known before a script runs"},

    {"Boolean", "unary_!", ": Boolean", .kernel = negate},
    {"Boolean", "&&", "(that: => Boolean): Boolean", .body = "if (this) that else false"},
    {"Boolean", "||", "(that: => Boolean): Boolean", .body = "if (this) true else that"},
    {"Boolean", "&", "(that: Boolean): Boolean", .body = "if (this) that else false"},
    {"Boolean", "|", "(that: Boolean): Boolean", .body = "if (this) true else that"},
    {"Boolean", "^", "(that: Boolean): Boolean", .body = "this != that"},

    {NULL, "println Console.println System.out.println", "(): Unit", .body = "$println(\"\")"},
    {NULL, "println Console.println System.out.println", "(x: A): Unit",
     .body = "$println(x.toString)"},
    {NULL, "println", "(xs: Any*): Unit", .body = "$println(xs.toString)"},
    {NULL, "print Console.print System.out.print", "(x: A): Unit", .body = "$print(x.toString)"},
    {NULL, "System.err.println Console.err.println", "(x: A): Unit",
     .body = "$complain(x.toString + \"\\n\")"},
    {NULL, "identity", "(x: A): A", .body = "x"},
    {NULL, "locally", "(x: A): A", .body = "x"},
    {"A", "synchronized", "(body: B): B", .body = "body"},
    {NULL, "???", ": Nothing",
     .body = "throw new NotImplementedError(\"an implementation is missing\")"},
    {NULL, "Tuple2 new.Tuple2", "(a: A, b: B): (A, B)", .body = "(a, b)"},
    {NULL, "Tuple3 new.Tuple3", "(a: A, b: B, c: C): (A, B, C)", .body = "(a, b, c)"},
    {NULL, "Tuple4 new.Tuple4", "(a: A, b: B, c: C, d: D): (A, B, C, D)", .body = "(a, b, c, d)"},
    {NULL, "Tuple5 new.Tuple5", "(a: A, b: B, c: C, d: D, e: E): (A, B, C, D, E)",
     .body = "(a, b, c, d, e)"},
    {NULL, "require", "(condition: Boolean): Unit",
     .body = "if (!condition) $fail(\"requirement failed\")"},
    {NULL, "require", "(condition: Boolean, message: => String): Unit",
     .body = "if (!condition) $fail(\"requirement failed: \" + message)"},
    {NULL, "assert", "(condition: Boolean): Unit",
     .body = "if (!condition) $failAssertion(\"AssertionError\", \"assertion failed\")"},
    {NULL, "assert", "(condition: Boolean, message: => String): Unit",
     .body =
         "if (!condition) $failAssertion(\"AssertionError\", \"assertion failed: \" + message)"},
    {NULL, "sys.error", "(message: String): Nothing",
     .body = "$failWith(\"RuntimeException\", message)"},
    {NULL, "Stream LazyList", "",
     .refusal = "; use zipWithIndex, Iterator.from or Iterator.iterate"},
    {NULL, "Future", "", .refusal = ""},

    {NULL, "$applied", "(a: A)(f: A => R): R", .body = "f(a)"},
    {NULL, "$applied", "(a: A, b: B)(f: (A, B) => R): R", .body = "f(a, b)"},
    {"A", "$noMatch", ": Nothing", .kernel = no_match, .rewrite = show_subject},
    {"A", "$shown", ": A", .rewrite = show_wrappers},
    {"A", "$asStored", ": String", .kernel = to_string},
    {"A", "$preview", ": String", .kernel = preview},
    {"A", "$canonical", ": A", .kernel = canonical, .rewrite = check_key, .views = true},
    {"A", "$comparable", ": A", .rewrite = comparable},
    {"A", "$frozen", ": String", .kernel = canonical},
    /* A value with copies of the objects in it, as Spark gives each key or task of a zero. */
    {"A", "$copy", ": A", .kernel = canonical, .rewrite = copy_objects},
    {"A", "$as", "[B]: B", .rewrite = retype},
    {"A", "$content", ": A", .rewrite = unwrap},
    {NULL, "$failAssertion", "(exception: String, message: String): Nothing", .kernel = fail},
    {NULL, "$failWith", "(exception: String, message: String): Nothing", .kernel = fail},
    {NULL, "$fail", "(message: String): Nothing",
     .body = "$failWith(\"IllegalArgumentException\", message)"},
    {NULL, "$complain", "(text: String): Unit", .kernel = print_error, .flags = SP_PRINTS},
    {NULL, "$print", "(text: String): Unit", .kernel = print, .flags = SP_PRINTS},
    {NULL, "$println", "(text: String): Unit", .kernel = print, .flags = SP_PRINTS,
     .variant = true},
};

SP_TABLE(sp_basic_table, "Every value", methods);
