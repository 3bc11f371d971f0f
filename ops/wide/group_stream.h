/* ops/wide/group_stream.h: the stream of group_by_key and cogroup, which turns sorted runs into
 * one row for each key. */
#ifndef SPILL_OPS_WIDE_GROUP_STREAM_H
#define SPILL_OPS_WIDE_GROUP_STREAM_H

#include "ops/wide/key_sort.h"

/* An operator's open method. The step's state is an sp_key_sort, and its arguments are an
 * sp_sort_spec for each input. */
SP_MUST_USE sp_stream *sp_group_stream_open(sp_step *step, sp_env *env);

#endif
