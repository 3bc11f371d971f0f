/* script/library/rdd/engine.h: what the methods that drive the engine share.
 *
 * They have effects, so each runs on one row. An RDD's cell holds its spill_ds.
 */
#ifndef SPILL_SCRIPT_LIBRARY_RDD_ENGINE_H
#define SPILL_SCRIPT_LIBRARY_RDD_ENGINE_H

#include "script/library/method/method.h"
#include "script/run/closure.h"
#include "script/run/driver.h"

/* For a row's kernel or producer. */
#define SP_ON_DRIVER(member, code) .member = (code), .flags = SP_USES_CONTEXT
#define SP_ON_DATA(code) .kernel = (code), .flags = SP_USES_CONTEXT, .on_data = true

/* What a number of partitions is when none is given. */
#define SP_PARTITIONS "numPartitions: Int = $inherited"

/* A kernel that gives a new RDD. ds is its receiver. */
#define SP_TRANSFORMATION(name, dataset)                                                           \
    static void name(sp_site *site)                                                                \
    {                                                                                              \
        __attribute__((unused)) spill_ds *ds = sp_handle(site, 0);                                 \
        sp_give_handle(site, dataset);                                                             \
    }

static inline int64_t sp_long_arg(const sp_site *site, size_t index)
{
    return *site->args[index]->longs;
}

static inline void *sp_handle(const sp_site *site, size_t index)
{
    return *(void **)site->args[index]->data;
}

/* Ended by a NUL, and refused if it has one. */
const char *sp_c_string(const sp_site *site, spill_str text);

static inline const char *sp_text_arg(const sp_site *site, size_t index)
{
    return sp_c_string(site, *site->args[index]->strings);
}

/* Refused if it is below `least`. */
size_t sp_count_arg(const sp_site *site, size_t index, int64_t least);

/* The items of an argument, which must be in memory. */
sp_batch sp_list_arg(const sp_site *site, size_t index);

/* How the engine spells the records of the RDD that a site gives. */
static inline const char *sp_records_type(const sp_site *site)
{
    return site->node->made_type->parts[0]->spelling;
}

/* Fails, naming the place in the script, if the context has. */
void sp_check_engine(const sp_site *site);

/* Likewise, and otherwise sets the result. */
void sp_give_handle(sp_site *site, void *handle);
void sp_give_list(sp_site *site, void *cells, size_t count);

/* With the number of partitions that is the site's last argument, if one was given. */
spill_ds *sp_partitioned(const sp_site *site, spill_ds *ds);

/* Runs a lambda of the site on the records of ds, giving records of this type. */
spill_ds *sp_run_lambda(const sp_site *site, spill_ds *ds, const sp_node *lambda,
                        sp_closure_kind kind, const char *type);

/* Comes before an action on ds, which it gives. A script that is being explained ends here. */
spill_ds *sp_before_action(const sp_site *site, spill_ds *ds);

/* A rewrite for the methods that compare their receiver's keys, or with variant 1 its records. */
sp_node *sp_check_keys(sp_compiler *c, sp_node *call);

#endif
