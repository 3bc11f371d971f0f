/* formats/read/reject_file.h: lists the rows that were set aside, as CSV. */
#ifndef SPILL_FORMATS_READ_REJECT_FILE_H
#define SPILL_FORMATS_READ_REJECT_FILE_H

#include "formats/read/reject_log.h"
#include "storage/publish.h"

/* Writes the header "file,line,reason,text", and a row for each reject of a merged log. It does not
 * commit the draft. */
SP_MUST_USE bool sp_reject_file_write(sp_env *env, const sp_reject_log *log, sp_publication *out);

#endif
