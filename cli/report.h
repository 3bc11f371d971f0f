/* cli/report.h: notices, the progress bar and --stats, all on standard error. */
#ifndef SPILL_CLI_REPORT_H
#define SPILL_CLI_REPORT_H

#include "cli/options.h"

typedef struct report {
    stats_format stats;
    bool bar;              /* standard error is a terminal */
    bool output_on_screen; /* the result may reach it too, so no bar while that is written */
    bool bar_showing;
    unsigned stages;
} report;

report report_start(const command *it);

/* For spill_options.on_stage, with a report as its argument. */
void report_stage(const spill_stage *stage, void *arg);

/* Likewise for on_notice. */
void report_notice(const char *message, void *arg);

#endif
