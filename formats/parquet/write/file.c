#include "formats/parquet/write/file.h"

#include "formats/parquet/write/plain.h"
#include "formats/text/compare.h"
#include "storage/reader.h"

/* Readers look here for writers whose statistics cannot be trusted, and expect this form. */
#define CREATED_BY "spill version " SPILL_VERSION

enum { SMALL_FIELDS_BYTES_MAX = 128 };

/* A row group's metadata is this, and then the struct RowGroup. */
typedef struct group_summary {
    uint64_t rows;
    uint64_t end_offset;
} group_summary;

static bool put(sp_env *env, sp_parquet_output *file, spill_str bytes)
{
    file->bytes += bytes.len;
    return file->write(env, file->arg, bytes);
}

static bool start(sp_env *env, sp_parquet_output *file)
{
    return file->bytes > 0 || put(env, file, sp_str(SP_PARQUET_MAGIC));
}

static bool describe(sp_row_group_writer *group, uint64_t start_offset, spill_str *metadata)
{
    const sp_message *message = group->encoder->message;
    size_t bytes = SMALL_FIELDS_BYTES_MAX;
    for (size_t i = 0; i < message->leaf_count; i++)
        bytes += SP_CHUNK_METADATA_BYTES_MAX + message->leaves[i].path.len;
    group->pages.scratch->bytes = 0;
    char *room = sp_granted_room(group->pages.env, group->pages.scratch, bytes);
    if (room == NULL)
        return false;
    group_summary summary = {group->rows, start_offset};
    uint64_t raw_bytes = 0;
    sp_thrift_writer out = {.at = room + sizeof summary};
    sp_thrift_begin(&out, 0);
    sp_thrift_put_list(&out, 1, SP_THRIFT_STRUCT, message->leaf_count);
    for (size_t i = 0; i < message->leaf_count; i++) {
        sp_chunk_put_metadata(&out, &group->chunks[i], message->codec, summary.end_offset);
        summary.end_offset += group->chunks[i].stored_bytes;
        raw_bytes += group->chunks[i].raw_bytes;
    }
    sp_thrift_put_i64(&out, 2, raw_bytes);
    sp_thrift_put_i64(&out, 3, group->rows);
    sp_thrift_put_i64(&out, 5, start_offset);
    sp_thrift_put_i64(&out, 6, summary.end_offset - start_offset);
    sp_thrift_end(&out);
    *metadata = (spill_str){memcpy(room, &summary, sizeof summary), (size_t)(out.at - room)};
    return true;
}

bool sp_parquet_output_restore(sp_env *env, sp_parquet_output *file, sp_writer *footers,
                               spill_str metadata)
{
    group_summary summary;
    memcpy(&summary, metadata.ptr, sizeof summary);
    file->bytes = summary.end_offset;
    sp_sequence_builder builder = {.rows = summary.rows};
    sp_sequence sequence;
    /* The caller may hold a lock, so the append must not have to wait for room. */
    bool ok = sp_granted_room(env, &file->row_groups, sizeof sequence) != NULL &&
              sp_writer_add(footers, &builder, metadata.ptr + sizeof summary,
                            metadata.len - sizeof summary, 0) &&
              sp_writer_finish(footers, &builder, &sequence) &&
              sp_buffer_append(env, &file->row_groups, &sequence, sizeof sequence);
    sp_sequence_builder_free(env, &builder);
    return ok;
}

bool sp_parquet_output_place(sp_parquet_output *file, sp_row_group_writer *group,
                             sp_writer *footers, spill_str *metadata)
{
    sp_env *env = group->pages.env;
    return start(env, file) && describe(group, file->bytes, metadata) &&
           sp_parquet_output_restore(env, file, footers, *metadata);
}

bool sp_parquet_write_pages(const sp_row_group_writer *group,
                            bool (*write)(sp_env *env, void *arg, spill_str bytes), void *arg)
{
    for (size_t i = 0; i < group->encoder->message->leaf_count; i++) {
        for (size_t place = group->chunks[i].first_page; place != 0;) {
            if (!write(group->pages.env, arg, sp_chunk_next_page(&group->pages, &place)))
                return false;
        }
    }
    return true;
}

bool sp_parquet_output_add(sp_parquet_output *file, sp_row_group_writer *group, sp_writer *footers,
                           spill_str *metadata)
{
    if (!sp_parquet_output_place(file, group, footers, metadata) ||
        !sp_parquet_write_pages(group, file->write, file->arg))
        return false;
    sp_row_group_clear(group);
    return true;
}

/* Writes what a Thrift writer has put in room, and lets it use that again. */
static bool drain(sp_env *env, sp_parquet_output *file, sp_thrift_writer *out, char *room)
{
    spill_str bytes = {room, (size_t)(out->at - room)};
    out->at = room;
    return put(env, file, bytes);
}

static bool put_row_groups(sp_env *env, sp_parquet_output *file, sp_store *footers)
{
    sp_reader *reader = sp_reader_open(env);
    if (reader == NULL)
        return false;
    sp_reader_start(reader, footers, file->row_groups.data,
                    file->row_groups.bytes / sizeof(sp_sequence));
    for (spill_str chunk; sp_reader_next(reader, &chunk) && put(env, file, chunk);) {
    }
    sp_reader_free(reader);
    return sp_ok(env);
}

/* Writes the struct FileMetaData. */
static bool put_footer(sp_env *env, sp_parquet_output *file, sp_store *footers, char *room)
{
    const sp_message *message = file->message;
    const sp_sequence *groups = file->row_groups.data;
    size_t group_count = file->row_groups.bytes / sizeof *groups;
    uint64_t rows = 0;
    for (size_t i = 0; i < group_count; i++)
        rows += groups[i].rows;
    sp_thrift_writer out = {.at = room};
    sp_thrift_begin(&out, 0);
    sp_thrift_put_i32(&out, 1, 1); /* the version */
    sp_thrift_put_list(&out, 2, SP_THRIFT_STRUCT, message->element_count);
    if (!drain(env, file, &out, room) || !put(env, file, message->elements))
        return false;
    sp_thrift_put_i64(&out, 3, rows);
    sp_thrift_put_list(&out, 4, SP_THRIFT_STRUCT, group_count);
    if (!drain(env, file, &out, room) || !put_row_groups(env, file, footers))
        return false;
    sp_thrift_put_binary(&out, 6, sp_str(CREATED_BY));
    sp_thrift_put_list(&out, 7, SP_THRIFT_STRUCT, message->leaf_count);
    for (size_t i = 0; i < message->leaf_count; i++)
        sp_thrift_put_choice(&out, 0, SP_TYPE_DEFINED_ORDER);
    sp_thrift_end(&out);
    return drain(env, file, &out, room);
}

bool sp_parquet_output_finish(sp_env *env, sp_parquet_output *file, sp_store *footers)
{
    char *room = sp_alloc(env, SMALL_FIELDS_BYTES_MAX + 4 * file->message->leaf_count);
    bool ok = room != NULL && start(env, file);
    uint64_t footer_offset = file->bytes;
    ok = ok && put_footer(env, file, footers, room);
    sp_free(env, room);
    uint64_t footer_bytes = file->bytes - footer_offset;
    return ok &&
           (footer_bytes <= INT32_MAX ||
            sp_fail(env, SPILL_ERR_MEMORY,
                    "the table has too many row groups for Parquet's footer; allow more memory")) &&
           put(env, file, (spill_str){(const char *)&footer_bytes, SP_LENGTH_BYTES}) &&
           put(env, file, sp_str(SP_PARQUET_MAGIC));
}

void sp_parquet_output_release(sp_env *env, sp_parquet_output *file)
{
    sp_buffer_free(env, &file->row_groups);
}
