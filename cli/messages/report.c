#include "cli/messages/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"

enum { BAR_CELLS = 20 };

static bool is_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

bool can_draw_bar(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

report report_start(stats_format stats, const char *output)
{
    return (report){.stats = stats,
                    .bar = can_draw_bar(),
                    .output_on_screen = strcmp(output, "-") == 0 && !is_file(STDOUT_FILENO)};
}

static void draw_bar(report *it, const spill_stage *stage)
{
    static const char cells[] = "####################....................";
    double done = (double)stage->pieces_done / (double)stage->pieces;
    uint64_t computed = stage->pieces_done - stage->pieces_reused;
    char left[32] = "";
    if (computed > 0) {
        uint64_t seconds =
            (uint64_t)(stage->seconds * (double)(stage->pieces - stage->pieces_done) /
                       (double)computed) +
            1;
        snprintf(left, sizeof left, ", %" PRIu64 ":%02" PRIu64 " left", seconds / 60, seconds % 60);
    }
    char line[160];
    snprintf(line, sizeof line, "stage %u, %s [%.*s] %3.0f%% %s/s%s", stage->number, stage->name,
             BAR_CELLS, cells + BAR_CELLS - (int)(done * BAR_CELLS), 100 * done,
             sp_format_size((uint64_t)((double)stage->bytes_read / stage->seconds)).text, left);

    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col > 0 ? window.ws_col - 1 : (int)sizeof line, line);
    it->bar_showing = true;
}

static void erase_bar(report *it)
{
    if (it->bar_showing)
        fputs("\r\033[K", stderr);
    it->bar_showing = false;
}

static void print_row(const report *it, const spill_stage *stage)
{
    if (it->stages == 0)
        fprintf(stderr, "%-14s %8s %12s %12s %10s %10s %10s %10s %8s %7s\n", "stage", "seconds",
                "rows in", "rows out", "read", "spilled", "memory", "budget", "computed", "reused");
    fprintf(stderr,
            "%-2u %-11s %8.3f %12" PRIu64 " %12" PRIu64 " %10s %10s %10s %10s %8" PRIu64
            " %7" PRIu64 "\n",
            stage->number, stage->name, stage->seconds, stage->rows_in, stage->rows_out,
            sp_format_size(stage->bytes_read).text, sp_format_size(stage->bytes_spilled).text,
            sp_format_size(stage->peak_memory_bytes).text,
            sp_format_size(stage->memory_budget_bytes).text,
            stage->pieces_done - stage->pieces_reused, stage->pieces_reused);
}

static void print_json(const spill_stage *stage)
{
    fprintf(stderr,
            "{\"stage\": %u, \"name\": \"%s\", \"seconds\": %.6f, \"rows_in\": %" PRIu64
            ", \"rows_out\": %" PRIu64 ", \"bytes_read\": %" PRIu64 ", \"bytes_spilled\": %" PRIu64
            ", \"peak_memory_bytes\": %" PRIu64 ", \"memory_budget_bytes\": %" PRIu64
            ", \"pieces_computed\": %" PRIu64 ", \"pieces_reused\": %" PRIu64 "}\n",
            stage->number, stage->name, stage->seconds, stage->rows_in, stage->rows_out,
            stage->bytes_read, stage->bytes_spilled, stage->peak_memory_bytes,
            stage->memory_budget_bytes, stage->pieces_done - stage->pieces_reused,
            stage->pieces_reused);
}

void report_stage(const spill_stage *stage, void *arg)
{
    report *it = arg;
    if (!stage->finished) {
        if (it->bar && !(it->output_on_screen && strcmp(stage->name, "write") == 0))
            draw_bar(it, stage);
        return;
    }
    erase_bar(it);
    if (it->stats == STATS_TABLE)
        print_row(it, stage);
    if (it->stats == STATS_JSON)
        print_json(stage);
    it->stages++;
}

void report_notice(const char *message, void *arg)
{
    erase_bar(arg);
    fprintf(stderr, "spill: %s\n", message);
}
