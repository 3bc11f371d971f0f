/* The scanning of JSON and CSV by masks, at each width of vector, against reading byte by byte. */
#include "formats/rows/csv.h"
#include "formats/rows/json.h"
#include "formats/rows/json_fault.h"
#include "formats/rows/json_value.h"
#include "formats/rows/parts.h"
#include "formats/text/masks.h"
#include "tests/support/support.h"

enum { ROUNDS = 20000, LINES = 4, TEXT_BYTES = 1 << 20 };

static char text[TEXT_BYTES];
static sp_row_parser parser;
static uint64_t seed;

#define ONE_OF(...)                                                                                \
    one_of((const char *const[]){__VA_ARGS__}, SP_LENGTH(((const char *const[]){__VA_ARGS__})))

static const char *one_of(const char *const *choices, size_t count)
{
    return choices[random_below(&seed, count)];
}

static char *put_mark(char *at, const char *mark)
{
    return stpcpy(stpcpy(at, mark), ONE_OF("", "", "", "", "", "", " ", "\t "));
}

static char *put_string(char *at)
{
    *at++ = '"';
    for (size_t n = random_below(&seed, random_below(&seed, 20) == 0 ? 90 : 4); n > 0; n--)
        at = stpcpy(at, ONE_OF("a", "bcdefgh", "é", "{", "]", ":", ",", "01", "\\\\", "\\\"", "\\n",
                               "\\u00eF"));
    return put_mark(at, "\"");
}

static char *put_value(char *at, size_t kind, size_t depth)
{
    if (kind > 1 || depth > 3)
        return kind % 2 == 0 ? put_string(at)
                             : put_mark(at, ONE_OF("0", "-0", "10", "-7.05", "0.5", "1e5",
                                                   "2.5E-03", "1234567890123", "true", "false",
                                                   "null", "NaN", "-Infinity"));
    at = put_mark(at, kind == 0 ? "{" : "[");
    for (size_t i = 0, count = random_below(&seed, 7); i < count; i++) {
        at = i > 0 ? put_mark(at, ",") : at;
        at = kind == 0 ? put_mark(put_string(at), ":") : at;
        at = put_value(at, random_below(&seed, 8), depth + 1);
    }
    return put_mark(at, kind == 0 ? "}" : "]");
}

/* Writes an object or a copy of a line, and now and then replaces, adds or removes a byte. */
static spill_str put_line(char *start, const spill_str *copied)
{
    static const char bytes[] = "{}[]:,\"\\ 01-.eux\t\1";
    char *end = copied != NULL ? mempcpy(start, copied->ptr, copied->len)
                               : put_value(put_mark(start, ""), 0, 0);
    size_t len = (size_t)(end - start);
    while (random_below(&seed, 4) == 0) {
        size_t at = random_below(&seed, len), removed = random_below(&seed, 2);
        size_t added = len < 3 || removed == 0 || random_below(&seed, 2) == 0;
        memmove(start + at + added, start + at + removed, len - at - removed);
        if (added > 0)
            start[at] = bytes[random_below(&seed, sizeof bytes - 1)];
        len += added - removed;
    }
    return strspn(start, " \t") < len ? (spill_str){start, len} : put_line(start, copied);
}

/* Follows a sound row's tokens in its text, and its links by counting brackets. */
static void assert_parts(spill_str row, sp_parts parts)
{
    uint32_t token = 0, colons[8] = {0};
    size_t depth = 0;
    for (const char *at = row.ptr; at < row.ptr + row.len; at++) {
        if (sp_json_is_space(*at))
            continue;
        if (*at == ':')
            colons[depth] = token;
        else
            assert_ptr_equal(sp_json_token(row.ptr, parts, token), at);
        if (strchr(",}", *at) != NULL && colons[depth] > 0)
            assert_int_equal(sp_json_value_after(parts, colons[depth]).end, token);
        depth -= strchr("]}", *at) != NULL;
        if (strchr("[{", *at) != NULL)
            colons[++depth] = 0;
        if (*at == '"') {
            for (at++; *at != '"';)
                at += 1 + (*at == '\\');
        } else if (strchr("{}[]:,", *at) == NULL) {
            at += strcspn(at, ",]} \t") - 1;
        }
        token++;
    }
    assert_int_equal(parts.count, token);
    assert_int_equal(parts.escaped, memchr(row.ptr, '\\', row.len) != NULL);
}

/* Reads up to the first fault, and returns the number of rows before it. */
static size_t read_lines(sp_env *env, const spill_str *lines, const char *end, bool splits_first)
{
    size_t rows = 0;
    parser.fault = NULL;
    for (const char *at = text; at < end && parser.fault == NULL; at += parser.used) {
        sp_row_parser_reset(&parser, at, (size_t)(end - at), true);
        if (splits_first)
            sp_split_at_line_ends(&parser);
        assert_true(splits_first ? sp_json_parse(env, &parser) : sp_json_parse_lines(env, &parser));
        for (size_t i = 0; i < parser.count; i++, rows++) {
            assert_ptr_equal(parser.rows[i].ptr, lines[rows].ptr);
            assert_int_equal(parser.rows[i].len, lines[rows].len);
            assert_null(sp_json_fault_of(lines[rows]).cause);
            assert_parts(parser.rows[i], parser.parts[i]);
        }
    }
    return rows;
}

static void masks_accept_exactly_the_rows_that_have_no_fault(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    size_t faults = 0;
    seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        spill_str lines[LINES];
        char *end = text;
        for (size_t i = 0; i < LINES; i++) {
            lines[i] = put_line(end, i > 0 && random_below(&seed, 2) == 0 ? &lines[i - 1] : NULL);
            end = stpcpy(end + lines[i].len,
                         ONE_OF("\n", "\n", "\n", "\r\n", "\r", "\n\n", "\n \r\n"));
        }
        sp_simd_max = (sp_simd)(round % 3);
        size_t rows = read_lines(&ctx->env, lines, end, round % 2 == 0);
        assert_int_equal(parser.fault == NULL, rows == LINES);
        if (rows < LINES)
            assert_ptr_equal(parser.fault, sp_json_fault_of(lines[rows]).cause);
        faults += rows < LINES;
    }
    assert_in_range(faults, ROUNDS / 4, 3 * ROUNDS / 4);
    sp_row_parser_release(&ctx->env, &parser);
    close_ok(ctx);
}

static void a_sequence_is_cut_between_its_objects(void **state)
{
    (void)state;
    seed = 3;
    for (int round = 0; round < ROUNDS / 4; round++) {
        const char *ends[LINES];
        char *end = text;
        for (size_t i = 0; i < LINES; i++) {
            end = put_value(end, 0, 0);
            ends[i] = (const char *)memrchr(text, '}', (size_t)(end - text)) + 1;
        }
        /* The last object is cut short of its brace. */
        sp_simd_max = (sp_simd)(round % 3);
        sp_row_parser_reset(&parser, text, (size_t)(ends[LINES - 1] - 1 - text), false);
        sp_json_split_sequence(&parser);
        assert_int_equal(parser.count, LINES - 1);
        for (size_t i = 0; i < parser.count; i++)
            assert_ptr_equal(parser.rows[i].ptr + parser.rows[i].len, ends[i]);
    }
}

static void each_fault_has_its_cause_and_its_place(void **state)
{
    (void)state;
    static const struct {
        const char *row, *cause;
        size_t at;
    } cases[] = {
        {"{\"a\":\"b}", "is not closed, or", 0},   {" [{}]", "must be a JSON object", 1},
        {"{\"a\":1} x", "does not end with", 0},   {"{\"a\":01}", "expected a JSON value", 5},
        {"{\"a\":1,\"b\"}", "expected a key", 7},  {"{\"a\":[1}", "expected a comma", 7},
        {"{\"a\":{} ", "object is not closed", 6}, {"{} {}", "text after", 3},
        {"{\"a\":\"\\u12\"}", "wrong escape", 6},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        sp_json_fault fault =
            sp_json_fault_of((spill_str){text, (size_t)(stpcpy(text, cases[i].row) - text)});
        assert_contains(fault.cause, cases[i].cause);
        assert_ptr_equal(fault.at, text + cases[i].at);
    }
}

static void csv_has_the_same_fields_at_every_width(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    seed = 2;
    for (int round = 0; round < ROUNDS / 10; round++) {
        const char *ends[200];
        char *at = text;
        for (size_t i = 0; i < SP_LENGTH(ends); i++) {
            ends[i] = at = stpcpy(at, round % 2 == 0 ? ONE_OF("", "", "a")
                                                     : ONE_OF("", "abcdefghij", "\"a,\n\"\"\""));
            *at++ = ',';
        }
        sp_simd_max = (sp_simd)(round % 3);
        sp_row_parser_reset(&parser, text, (size_t)(at - 1 - text), true);
        assert_true(sp_csv_parse(&ctx->env, &parser, &sp_rfc_4180));
        assert_int_equal(parser.parts->count, SP_LENGTH(ends));
        for (size_t i = 0; i < SP_LENGTH(ends); i++)
            assert_ptr_equal(text + parser.parts->marks[i + 1], ends[i]);
    }
    sp_row_parser_release(&ctx->env, &parser);
    close_ok(ctx);
}

/* Rows of very different lengths, in any order, as after a filter or within a loop. */
static void chosen_rows_keep_the_marks_that_their_reader_found(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    sp_parts_finder finder = {0};
    seed = 4;
    for (int round = 0; round < ROUNDS / 100; round++) {
        char *at = text;
        for (size_t rows = 1 + random_below(&seed, 900); rows > 0; rows--) {
            size_t len = random_below(&seed, random_below(&seed, 300) == 0 ? 20000 : 6);
            at = stpcpy((char *)memset(at, 'a', len) + len, ",\n");
        }
        sp_row_parser_reset(&parser, text, (size_t)(at - text), true);
        assert_true(sp_csv_parse(&ctx->env, &parser, &sp_rfc_4180));
        for (int pick = 0; pick < 100; pick++) {
            size_t row = random_below(&seed, parser.count);
            spill_str chosen = parser.rows[row];
            const sp_parts *parts =
                sp_find_parts(&ctx->env, &finder, &chosen, &(int64_t){0}, 1, &parser);
            assert_non_null(parts);
            assert_ptr_equal(parts->marks, parser.parts[row].marks);
        }
    }
    sp_parts_finder_release(&ctx->env, &finder);
    sp_row_parser_release(&ctx->env, &parser);
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(masks_accept_exactly_the_rows_that_have_no_fault),
        TEST(a_sequence_is_cut_between_its_objects),
        TEST(each_fault_has_its_cause_and_its_place),
        TEST(csv_has_the_same_fields_at_every_width),
        TEST(chosen_rows_keep_the_marks_that_their_reader_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
