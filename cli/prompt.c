/* cli/prompt.c: the REPL. On a terminal it edits lines with libedit.
 *
 * A line that starts with a dot or `else` belongs to the entry before it. So piped text runs only
 * once the next entry has begun, and pasted text once the terminal has no more of it. */
#include <ctype.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/scripts.h"
#include "ops/context.h"

enum { HISTORY_LINES = 1000 };

typedef struct prompt {
    spill_ctx *ctx;
    sp_env *env;
    sp_script *script;
    EditLine *editor; /* NULL unless on a terminal */
    History *history;
    History *saved; /* the same without secrets */
    sp_path history_path;
    char *piped_line;
    size_t piped_capacity;
    sp_buffer entry; /* the lines so far of what is being typed */
    unsigned blank_lines;
    bool pasting;
    bool failed;
    sp_buffer names; /* that could complete the word at the cursor */
} prompt;

static const char help[] =
    "Type Scala, as at spark-shell; sc is the context. Tab completes a name.\n"
    "  :paste      take many lines as one entry, up to Ctrl-D\n"
    "  :load FILE  run a script here, keeping what it defines\n"
    "  :quit       leave; so does Ctrl-D\n"
    "Ctrl-C cancels a job, or the entry being typed. Two empty lines end an unfinished one.\n";

static spill_ctx *cancellable;

static void cancel(int signal)
{
    (void)signal;
    spill_cancel(cancellable);
}

static prompt *prompt_of(EditLine *editor)
{
    prompt *it;
    el_get(editor, EL_CLIENTDATA, &it);
    return it;
}

static const char *prompt_text(EditLine *editor)
{
    const prompt *it = prompt_of(editor);
    return it->pasting ? "" : it->entry.bytes > 0 ? "     | " : "spill> ";
}

static void offer(void *arg, spill_str name)
{
    prompt *it = arg;
    (void)!sp_buffer_append(it->env, &it->names, &name, sizeof name);
}

static int by_text(const void *a, const void *b)
{
    spill_str x = *(const spill_str *)a;
    spill_str y = *(const spill_str *)b;
    int order = memcmp(x.ptr, y.ptr, sp_min(x.len, y.len));
    return order != 0 ? order : (x.len > y.len) - (x.len < y.len);
}

/* Keeps the words that start as typed, once each and in order, and gives their number. */
static size_t narrow(spill_str *names, size_t count, spill_str typed)
{
    size_t kept = 0;
    if (count > 0)
        qsort(names, count, sizeof *names, by_text);
    for (size_t i = 0; i < count; i++) {
        spill_str name = names[i];
        if (name.len >= typed.len && memcmp(name.ptr, typed.ptr, typed.len) == 0 &&
            strchr("!%&*+-/:<=>^|", *name.ptr) == NULL && strncmp(name.ptr, "unary_", 6) != 0 &&
            (kept == 0 || by_text(&name, &names[kept - 1]) != 0))
            names[kept++] = name;
    }
    return kept;
}

static void list(const spill_str *names, size_t count)
{
    struct winsize window = {.ws_col = 80};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = sp_max(width, names[i].len + 2);
    size_t columns = sp_max(window.ws_col / sp_max(width, 1), 1);
    for (size_t i = 0; i < count; i++)
        printf("%s%-*.*s", i % columns == 0 ? "\n" : "", (int)width, (int)names[i].len,
               names[i].ptr);
    putchar('\n');
}

static unsigned char complete(EditLine *editor, int key)
{
    (void)key;
    prompt *it = prompt_of(editor);
    const LineInfo *line = el_line(editor);
    size_t before = it->entry.bytes;
    size_t len = (size_t)(line->cursor - line->buffer);
    if (it->pasting || strspn(line->buffer, " ") >= len)
        return el_insertstr(editor, "  ") == 0 ? CC_REFRESH : CC_ERROR;
    it->names.bytes = 0;
    spill_str typed = {line->cursor, 0};
    if (sp_buffer_append(it->env, &it->entry, line->buffer, len))
        typed.len =
            sp_script_complete(it->script, (spill_str){it->entry.data, it->entry.bytes}, offer, it);
    typed.ptr -= typed.len;
    it->entry.bytes = before;
    spill_str *names = it->names.data;
    size_t count = narrow(names, it->names.bytes / sizeof *names, typed);
    if (count == 0)
        return CC_ERROR;
    size_t shared = typed.len;
    while (shared < names[0].len && shared < names[count - 1].len &&
           names[0].ptr[shared] == names[count - 1].ptr[shared])
        shared++;
    char rest[128];
    snprintf(rest, sizeof rest, "%.*s", (int)(shared - typed.len), names[0].ptr + typed.len);
    if (*rest != '\0' || count == 1)
        return el_insertstr(editor, rest), CC_REFRESH;
    list(names, count);
    return CC_REDISPLAY;
}

static History *load_history(const char *path)
{
    HistEvent event;
    History *lines = history_init();
    history(lines, &event, H_SETSIZE, HISTORY_LINES);
    history(lines, &event, H_SETUNIQUE, 1);
    history(lines, &event, H_LOAD, path);
    return lines;
}

static void remember(prompt *it, const char *line)
{
    HistEvent event;
    history(it->history, &event, H_ENTER, line);
    char *hidden = strdup(line);
    if (hidden == NULL)
        return;
    hide_secrets(hidden);
    history(it->saved, &event, H_ENTER, hidden);
    history(it->saved, &event, H_SAVE, it->history_path.text);
    free(hidden);
}

static void open_editor(prompt *it)
{
    setlocale(LC_CTYPE, "");
    it->editor = el_init("spill", stdin, stdout, stderr);
    const char *home = getenv("HOME");
    if (home != NULL)
        snprintf(it->history_path.text, sizeof it->history_path.text, "%s/.spill_history", home);
    it->history = load_history(it->history_path.text);
    it->saved = load_history(it->history_path.text);
    el_set(it->editor, EL_CLIENTDATA, it);
    el_set(it->editor, EL_EDITOR, "emacs");
    el_set(it->editor, EL_SIGNAL, 1);
    el_set(it->editor, EL_PROMPT, prompt_text);
    el_set(it->editor, EL_HIST, history, it->history);
    /* The narrow form copies these names, and never frees them. */
    el_wset(it->editor, EL_ADDFN, L"complete", L"Complete a name", complete);
    el_set(it->editor, EL_BIND, "^I", "complete", NULL);
    el_set(it->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(it->editor, NULL);
    cancellable = it->ctx;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel}, NULL);
    puts("spill " SPILL_VERSION ". Type :help for help.");
}

/* NULL at the end, or after Ctrl-C. */
static const char *read_line(prompt *it)
{
    fflush(stdout);
    if (it->editor == NULL)
        return getline(&it->piped_line, &it->piped_capacity, stdin) < 0 ? NULL : it->piped_line;
    int count;
    const char *line = el_gets(it->editor, &count);
    if (line != NULL && line[strspn(line, " \n")] != '\0')
        remember(it, line);
    return line;
}

/* Gives whether to go on. */
static bool report_error(prompt *it)
{
    spill_error error;
    spill_status status = spill_check(it->ctx, &error);
    if (status == SPILL_ERR_CLOSED_PIPE)
        return false;
    fflush(stdout);
    if (status != SPILL_OK)
        report_failure(status == SPILL_ERR_CANCELLED ? "\r\033[K" : "error: ", error);
    it->failed |= status != SPILL_OK;
    spill_clear_error(it->ctx);
    clearerr(stdout);
    return true;
}

/* Runs the entry, unless it is unfinished and more may come. */
static void submit(prompt *it, bool final)
{
    spill_str text = {it->entry.data, it->entry.bytes};
    if (text.len == 0 || (!final && sp_script_is_unfinished(it->script, text)))
        return;
    it->entry.bytes = 0;
    if (sp_script_check(it->script, "<console>", text) == SP_SCRIPT_SOUND)
        sp_script_run(it->script);
}

/* Gives whether to go on. */
static bool obey(prompt *it, const char *line)
{
    size_t len = strcspn(line, " \r\n");
    if (len > 1 && strncmp(line, ":quit", len) == 0)
        return false;
    const char *start = line + len + strspn(line + len, " ");
    size_t path_bytes = strcspn(start, "\r\n");
    while (path_bytes > 0 && start[path_bytes - 1] == ' ')
        path_bytes--;
    bool pastes = len > 1 && strncmp(line, ":paste", len) == 0;
    if (pastes && path_bytes == 0) {
        it->pasting = true;
        fputs(it->editor != NULL ? "Paste, and end with Ctrl-D on a line of its own.\n" : "",
              stdout);
    } else if (pastes || (len > 1 && strncmp(line, ":load", len) == 0 && path_bytes > 0)) {
        char *path = strndup(start, path_bytes);
        if (path != NULL && check_file(it->ctx, it->script, path))
            sp_script_run(it->script);
        free(path);
    } else if (len > 1 && strncmp(line, ":help", len) == 0) {
        fputs(help, stdout);
    } else {
        sp_fail(it->env, SPILL_ERR_USAGE, "%.*s is not a whole command; type :help",
                (int)sp_min(len, 40), line);
    }
    return true;
}

static bool more_may_follow(const prompt *it)
{
    int waiting = 0;
    return it->editor == NULL || (ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0);
}

/* Gives whether to go on. */
static bool take_line(prompt *it, const char *line)
{
    const char *first = line + strspn(line, " \t\r\n");
    bool continues = *first == '\0' || *first == '.' || *first == '/' ||
                     (strncmp(first, "else", 4) == 0 && strchr(" \t({\r\n", first[4]) != NULL);
    if (!it->pasting && !continues) {
        submit(it, false);
        if (!report_error(it))
            return false;
    }
    if (it->entry.bytes == 0 && !it->pasting && *first == ':')
        return obey(it, first);
    if (it->entry.bytes == 0 && *first == '\0')
        return true;
    if (it->entry.bytes == 0 && *first == '.' && !isdigit((unsigned char)first[1])) {
        sp_fail(it->env, SPILL_ERR_USAGE,
                "the line before this one has run already; end it with the dot, or use :paste");
        return true;
    }
    it->blank_lines = *first == '\0' ? it->blank_lines + 1 : 0;
    if (sp_buffer_append(it->env, &it->entry, line, strlen(line)) && !it->pasting &&
        !more_may_follow(it))
        submit(it, it->blank_lines == 2);
    return true;
}

int run_prompt(spill_ctx *ctx, sp_script *script)
{
    prompt it = {.ctx = ctx, .env = &ctx->env, .script = script};
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        open_editor(&it);
    for (bool going_on = true; going_on;) {
        const char *line = read_line(&it);
        if (line != NULL) {
            going_on = take_line(&it, line);
        } else if (it.editor != NULL && ctx->shared.cancelled) {
            it.entry.bytes = 0;
            it.pasting = false;
            el_reset(it.editor);
            putchar('\n');
        } else {
            going_on = it.pasting && it.editor != NULL;
            it.pasting = false;
            fputs(it.editor != NULL ? "\n" : "", stdout);
            submit(&it, true);
        }
        going_on &= report_error(&it);
    }
    if (it.editor != NULL) {
        signal(SIGINT, SIG_DFL);
        el_end(it.editor);
        history_end(it.history);
        history_end(it.saved);
    }
    free(it.piped_line);
    sp_buffer_free(it.env, &it.entry);
    sp_buffer_free(it.env, &it.names);
    return it.failed && it.editor == NULL ? EXIT_JOB_FAILED : 0;
}
