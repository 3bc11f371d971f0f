/* cli/messages/report.h: notices, the progress bar and --stats, all on standard error. */
#ifndef SPILL_CLI_MESSAGES_REPORT_H
#define SPILL_CLI_MESSAGES_REPORT_H

#include "spill.h"

typedef enum stats_format { STATS_NONE, STATS_TABLE, STATS_JSON } stats_format;

typedef struct report {
    stats_format stats;
    bool bar;              /* standard error is a terminal */
    bool output_on_screen; /* the result may reach it too, so no bar while that is written */
    bool bar_showing;
    unsigned stages;
} report;

/* Whether standard error is a terminal on which a progress bar can be redrawn. */
bool can_draw_bar(void);

/* output is where the result goes: a path, or "-" for standard output. */
report report_start(stats_format stats, const char *output);

/* For spill_options.on_stage, with a report as its argument. */
void report_stage(const spill_stage *stage, void *arg);

/* Likewise for on_notice. */
void report_notice(const char *message, void *arg);

#endif
