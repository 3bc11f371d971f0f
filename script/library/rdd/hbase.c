/* script/library/rdd/hbase.c: sc's source for HBase. */
#include "script/library/rdd/engine.h"

SP_TRANSFORMATION(hbase_table,
                  spill_hbase_table(site->m->ctx, sp_text_arg(site, 1), sp_text_arg(site, 2)))

static const sp_method methods[] = {
    {"SparkContext", "hbaseTable", "(url: String, table: String): RDD[Row]",
     SP_ON_DRIVER(kernel, hbase_table)},
};

SP_TABLE(sp_hbase_table, "HBase", methods);
