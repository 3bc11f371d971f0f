/* ops/action/write/parquet.h: writes a dataset as one Parquet file.
 *
 * Each worker encodes row groups of its own, claims a place in the file for each, and writes it
 * there while the others go on. If the output takes no claims, it writes as the oldest task. If the
 * rows have an order, a worker takes enough consecutive pieces to fill a row group, ends that with
 * the last of them, and claims its place in turn.
 */
#ifndef SPILL_OPS_ACTION_WRITE_PARQUET_H
#define SPILL_OPS_ACTION_WRITE_PARQUET_H

#include "formats/parquet/compression.h"

/* name is as in spill_write_options. */
SP_MUST_USE bool sp_parquet_codec_named(sp_env *env, const char *name, sp_page_codec *codec);

spill_status sp_write_parquet(spill_ds *ds, const char *path, const spill_write_options *options);

#endif
