/* checkpoint/label.h: the text file that says what a journal holds, and whose lock guards it.
 *
 * Each line is a key, a space and a value. The first gives the format's version and the last the
 * checksum of all before it. No later version will change those two.
 */
#ifndef SPILL_CHECKPOINT_LABEL_H
#define SPILL_CHECKPOINT_LABEL_H

#include "base/buffer.h"
#include "storage/io.h"

#define SP_LABEL_NAME "label"
/* An empty file beside it: this checkpoint has been complete, whatever it lacks now. */
#define SP_FINISHED_NAME "finished"

/* Adds a line, with ? for any control character in the value. */
SP_PRINTF(4)
bool sp_label_add(sp_env *env, sp_buffer *lines, const char *key, const char *format, ...);

SP_MUST_USE bool sp_label_write(sp_env *env, const sp_file *file, const sp_buffer *lines);

/* Leaves lines empty if the file is not whole. Refuses a later version. */
SP_MUST_USE bool sp_label_read(sp_env *env, const sp_file *file, sp_buffer *lines);

/* Whether the file that was read starts as a label does, even if it is not whole. */
bool sp_label_is_ours(const sp_buffer *lines);

/* Reads from a journal's folder, without its lock. */
SP_MUST_USE bool sp_label_peek(sp_env *env, const char *folder, sp_buffer *lines);

/* The value of the nth line with this key. Its ptr is NULL if there is none. */
spill_str sp_label_value(const sp_buffer *lines, const char *key, size_t nth);

/* 0 if there is none. */
uint64_t sp_label_number(const sp_buffer *lines, const char *key);

#endif
