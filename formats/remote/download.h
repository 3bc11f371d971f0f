/* formats/remote/download.h: reads of an object at any offset.
 *
 * Each worker asks for a range of its own, and takes it as it comes. A range that is cut short is
 * asked for again from there. Every range must be of the version that was found, so two versions
 * are never mixed; what cannot be read so is first copied to the scratch folder in one request.
 */
#ifndef SPILL_FORMATS_REMOTE_DOWNLOAD_H
#define SPILL_FORMATS_REMOTE_DOWNLOAD_H

#include "formats/remote/object.h"
#include "storage/scratch.h"

/* One thread's reading of one object after another. Starts as all zeroes. */
typedef struct sp_download {
    uint64_t expected_end; /* a hint: reading will go on to about here */

    sp_http *http;
    const sp_object *object; /* NULL unless a range has been asked for */
    bool is_answered;
    uint64_t at;
    uint64_t end;
    uint64_t stride_bytes;
} sp_download;

/* Gives what is at hand, which is nothing only at the end. */
SP_MUST_USE bool sp_download_read(sp_env *env, sp_download *it, const sp_object *object, void *data,
                                  size_t bytes, uint64_t offset, size_t *got);
void sp_download_close(sp_download *it);

typedef enum sp_copying { SP_COPY_NONE, SP_COPY_UNRANGED, SP_COPY_ALL } sp_copying;

/* For the acting thread: makes copies, which may change the objects' bytes, and fetches the heads
 * of the others, several at once. */
SP_MUST_USE bool sp_objects_ready(sp_env *env, sp_object *const *objects, size_t count,
                                  sp_scratch *scratch, sp_copying copying);

#endif
