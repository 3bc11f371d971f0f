/* base/attachment.h: state that a higher layer keeps for each thread or context, such as an
 * io_uring.
 *
 * The layer knows its state by the address of a static key of its own, so base/ need not know what
 * there is. The layer also frees it.
 */
#ifndef SPILL_BASE_ATTACHMENT_H
#define SPILL_BASE_ATTACHMENT_H

enum { SP_ATTACHMENTS_MAX = 4 };

/* Starts as all zeroes. */
typedef struct sp_attachments {
    const void *keys[SP_ATTACHMENTS_MAX];
    void *states[SP_ATTACHMENTS_MAX];
} sp_attachments;

/* NULL if nothing is attached under key. */
void *sp_attached(const sp_attachments *all, const void *key);

/* Replaces the state under key. NULL detaches it. */
void sp_attach(sp_attachments *all, const void *key, void *state);

#endif
