/* formats/remote/aws.h: the user's AWS settings, and Signature Version 4.
 *
 * Settings come from the AWS_* variables, then the shared credentials file, then the config file.
 * No metadata service is asked and no program is run. Without a key, requests are anonymous.
 *
 * libcurl can sign too, but many of its versions get some paths and queries wrong.
 */
#ifndef SPILL_FORMATS_REMOTE_AWS_H
#define SPILL_FORMATS_REMOTE_AWS_H

#include <time.h>

#include "formats/remote/wire.h"

/* Any may be NULL but the region. */
typedef struct sp_aws {
    const char *key_id;
    const char *secret;
    const char *token;
    const char *region;
    const char *endpoint;
    const char *ca_bundle;
} sp_aws;

SP_MUST_USE sp_aws *sp_aws_load(sp_env *env, sp_arena *arena);

/* Appends a bucket's URL, with no slash at its end. */
void sp_aws_address(sp_env *env, const sp_aws *aws, spill_str bucket, sp_buffer *url);

/* Appends the headers that sign a request, each with its NUL. The URL has a path, and is canonical:
 * encoded by sp_url_encode, with its parameters in order and an = in each. The body is not signed.
 */
void sp_aws_sign(sp_env *env, const sp_aws *aws, const char *method, const char *url, time_t now,
                 sp_buffer *headers);

#endif
