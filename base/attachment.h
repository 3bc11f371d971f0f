/* base/attachment.h: state that a higher layer keeps for each thread or context, such as an
 * io_uring.
 *
 * The layer stores a pointer under a key, which is the address of one of its own static variables.
 * That way base/ need not know the layer's types. The layer must free its state itself.
 */
#ifndef SPILL_BASE_ATTACHMENT_H
#define SPILL_BASE_ATTACHMENT_H

enum { SP_ATTACHMENTS_MAX = 8 };

/* Starts as all zeroes. */
typedef struct sp_attachments {
    const void *keys[SP_ATTACHMENTS_MAX];
    void *states[SP_ATTACHMENTS_MAX];
} sp_attachments;

/* Returns the state that is stored under key, or NULL if there is none. */
void *sp_attached(const sp_attachments *all, const void *key);

/* Replaces the state under key. NULL detaches it. */
void sp_attach(sp_attachments *all, const void *key, void *state);

#endif
