/* engine/resume/provenance.h: what a journal's label says of its dataset, and what that tells a later run. */
#ifndef SPILL_ENGINE_RESUME_PROVENANCE_H
#define SPILL_ENGINE_RESUME_PROVENANCE_H

#include "engine/graph/dataset.h"

/* Lists the inputs of the lineage, which must include ds's. */
SP_MUST_USE bool sp_provenance_label(const spill_ds *ds, const sp_buffer *lineage,
                                     sp_buffer *label);

/* For a journal that starts empty: if the folder has one of the same role and operations, reports
 * how that differs. Once in a context is enough. */
SP_MUST_USE bool sp_provenance_explain(const spill_ds *ds, const char *folder, const char *role,
                                       const sp_buffer *label);

/* The path in the value of a label's input line. */
spill_str sp_provenance_path(spill_str input);

#endif
