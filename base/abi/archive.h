/* base/abi/archive.h: what spill uses of libarchive.so.13. See base/loader.h. */
#ifndef SPILL_BASE_ABI_ARCHIVE_H
#define SPILL_BASE_ABI_ARCHIVE_H

#include <stdint.h>
#include <sys/types.h>

struct archive;
struct archive_entry;

enum { ARCHIVE_OK = 0, ARCHIVE_EOF = 1, ARCHIVE_WARN = -20, ARCHIVE_FATAL = -30 };
enum { AE_IFDIR = 0040000, AE_IFREG = 0100000 };

struct archive *archive_read_new(void);
int archive_read_free(struct archive *);
int archive_read_support_format_tar(struct archive *);
int archive_read_support_format_zip_seekable(struct archive *);
int archive_read_set_seek_callback(struct archive *,
                                   int64_t (*)(struct archive *, void *, int64_t, int));
int archive_read_set_skip_callback(struct archive *,
                                   int64_t (*)(struct archive *, void *, int64_t));
int archive_read_open(struct archive *, void *, int (*)(struct archive *, void *),
                      ssize_t (*)(struct archive *, void *, const void **),
                      int (*)(struct archive *, void *));
int archive_read_next_header(struct archive *, struct archive_entry **);
ssize_t archive_read_data(struct archive *, void *, size_t);
int archive_read_data_skip(struct archive *);
int64_t archive_filter_bytes(struct archive *, int);
const char *archive_format_name(struct archive *);
const char *archive_error_string(struct archive *);

const char *archive_entry_pathname(struct archive_entry *);
const char *archive_entry_hardlink(struct archive_entry *);
mode_t archive_entry_filetype(struct archive_entry *);
int64_t archive_entry_size(struct archive_entry *);
int archive_entry_sparse_count(struct archive_entry *);

#endif
