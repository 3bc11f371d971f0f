/* script/library/encodings.c: sc's text sources, for files that are not in UTF-8. */
#include "script/library/engine.h"

static spill_text_options options_of(const sp_site *site)
{
    return (spill_text_options){sp_text_arg(site, 2), .refuses_hidden = true};
}

static void text_file(sp_site *site)
{
    const char *path = sp_text_arg(site, 1);
    spill_text_options options = options_of(site);
    sp_give_handle(site,
                   sp_partitioned(site, spill_text_files_with(site->m->ctx, &path, 1, &options)));
}

static void whole_text_files(sp_site *site)
{
    spill_text_options options = options_of(site);
    sp_give_handle(site, spill_whole_text_files_with(site->m->ctx, sp_text_arg(site, 1), &options));
}

#define SC "SparkContext"
#define ASKED "(path: String, minPartitions: Int = $inherited, encoding: String = \"UTF-8\")"
#define GIVEN "(path: String, encoding: String, minPartitions: Int)"

static const sp_method methods[] = {
    {SC, "textFile", ASKED ": RDD[String]",
     .body = "this.$textFile(path, encoding, minPartitions)"},
    {SC, "$textFile", GIVEN ": RDD[String]", SP_DRIVEN(kernel, text_file)},
    {SC, "wholeTextFiles", ASKED ": RDD[(String, String)]",
     .body = "this.$wholeTextFiles(path, encoding, minPartitions)"},
    {SC, "$wholeTextFiles", GIVEN ": RDD[(String, String)]", SP_DRIVEN(kernel, whole_text_files)},
};

SP_TABLE(sp_encoding_table, "Text in other encodings", methods);
