/* script/methods.c: prints the library's tables as Markdown, for `spill --methods`. */
#include "script/library/library.h"
#include "script/script.h"

/* A default that only the library can name shows as an ellipsis. */
static void print_code(FILE *to, const char *text, bool is_list)
{
    fputc('`', to);
    for (; *text != '\0'; text++) {
        if (*text == '$') {
            fputs("…", to);
            text += strcspn(text, ",)") - 1;
        } else {
            fprintf(to, *text == '|' ? "\\|" : *text == ' ' && is_list ? "`, `" : "%c", *text);
        }
    }
    fputc('`', to);
}

void sp_script_print_methods(FILE *to)
{
    const char *title = NULL;
    for (size_t i = 0; i < sp_library_table_count; i++) {
        const sp_method_table *table = sp_library_tables[i];
        if (!sp_is(title, table->title))
            fprintf(to, "\n## %s\n\n| On | Name | Takes and gives |\n|---|---|---|\n",
                    table->title);
        title = table->title;
        for (const sp_method *it = table->methods; it < table->methods + table->count; it++) {
            if (strchr(it->names, '$') != NULL || it->refusal != NULL)
                continue;
            fputs("| ", to);
            if (it->receiver != NULL)
                print_code(to, it->receiver, false);
            fputs(" | ", to);
            print_code(to, it->names, true);
            fputs(" | ", to);
            print_code(to, it->signature + strspn(it->signature, ": "), false);
            fputs(" |\n", to);
        }
    }
}
