/* formats/remote/aws.h: the user's AWS settings.
 *
 * Settings come from the AWS_* variables, then the shared credentials file, then the config file.
 * No metadata service is asked and no program is run. Without a key, requests are anonymous.
 */
#ifndef SPILL_FORMATS_REMOTE_AWS_H
#define SPILL_FORMATS_REMOTE_AWS_H

#include "formats/remote/url.h"
#include "formats/remote/wire.h"

/* Any member but the region may be NULL. */
typedef struct sp_aws {
    const char *key_id;
    const char *secret;
    const char *token;
    const char *region;
    const char *endpoint;
    const char *ca_bundle;
} sp_aws;

/* Reads the settings of the chosen profile into arena, and checks them. Returns NULL on failure. */
SP_MUST_USE sp_aws *sp_aws_load(sp_env *env, sp_arena *arena);

/* Appends a bucket's URL, with no slash at its end. */
void sp_aws_address(sp_env *env, const sp_aws *aws, spill_str bucket, sp_buffer *url);

#endif
