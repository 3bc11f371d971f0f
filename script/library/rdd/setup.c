/* script/library/rdd/setup.c: what an application does to get its context. There is only one, and
 * the command's options set it up, so these settings have no effect. */
#include "script/library/method/method.h"

static const sp_method methods[] = {
    {NULL, "new.SparkConf", "(): SparkConf", .body = "true"},
    {"SparkConf", "setAppName setMaster", "(text: String): SparkConf", .body = "this"},
    {"SparkConf", "set", "(key: String, value: String): SparkConf", .body = "this"},
    {NULL, "new.SparkContext SparkContext.getOrCreate", "(conf: SparkConf): SparkContext",
     .body = "sc"},
    {NULL, "new.SparkContext", "(master: String, appName: String): SparkContext", .body = "sc"},
    {NULL, "SparkSession.builder", ": Builder", .body = "true"},
    {"Builder", "appName master", "(text: String): Builder", .body = "this"},
    {"Builder", "config", "(key: String, value: A): Builder", .body = "this"},
    {"Builder", "getOrCreate", ": SparkSession", .body = "this"},
    {"SparkSession", "sparkContext", ": SparkContext", .body = "sc"},
    {"SparkSession", "stop close", ": Unit", .body = "()"},
    {"SparkSession", "read sql createDataFrame range", "",
     .refusal = "; spill has RDDs, and no DataFrames"},
};

SP_TABLE(sp_setup_table, "An application's set-up", methods);
