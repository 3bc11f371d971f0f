#include "formats/files/codec.h"

#define LZ4F_STATIC_LINKING_ONLY
#define ZSTD_STATIC_LINKING_ONLY
#include <lz4.h>
#include <lz4frame.h>
#include <strings.h>
#include <zstd.h>

#include "base/isal.h"
#include "base/pool.h"
#include "formats/files/bzip2_blocks.h"
#include "formats/files/hadoop_blocks.h"
#include "formats/files/xz_blocks.h"

enum { STATE_BYTES = 192 << 10, ZSTD_LEVEL = 3 };

#define GZIP_MAGIC "\x1F\x8B\x08"
#define ZSTD_MAGIC "\x28\xB5\x2F\xFD"
#define LZ4_MAGIC "\x04\x22\x4D\x18"

static void *state_of(sp_coder *coder, size_t bytes)
{
    return coder->state != NULL ? coder->state : (coder->state = sp_coder_alloc(coder, bytes));
}

/* Advances the coder, given how much input and room the library left. After a failure those counts
 * may be nonsense, and are ignored. */
static sp_progress moved(sp_coder *coder, size_t in_left, size_t out_left, bool ok, bool ended)
{
    if (!ok)
        return SP_CODER_FAILED;
    coder->in = (spill_str){coder->in.ptr + (coder->in.len - in_left), in_left};
    coder->out += coder->out_bytes - out_left;
    coder->out_bytes = out_left;
    return ended ? SP_MEMBER_ENDED : SP_MID_MEMBER;
}

/* ---- gzip ---- */

/* isal_inflate forgets a header's flags if the header arrives in two reads, so it is parsed
 * separately. */
typedef struct gzip_state {
    struct inflate_state inflate;
    struct isal_gzip_header header;
    bool in_body;
} gzip_state;

static size_t gzip_decoder_bytes(sp_env *env, const sp_head *head)
{
    (void)env;
    (void)head;
    return sizeof(gzip_state);
}

static bool gzip_begin(sp_coder *coder)
{
    gzip_state *it = state_of(coder, sizeof *it);
    if (it == NULL || !sp_isal_load(coder->env))
        return false;
    sp_isal.inflate_init(&it->inflate);
    sp_isal.gzip_header_init(&it->header);
    it->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
    it->in_body = false;
    return true;
}

static sp_progress gzip_decode(sp_coder *coder)
{
    gzip_state *it = coder->state;
    struct inflate_state *z = &it->inflate;
    z->next_in = (uint8_t *)coder->in.ptr;
    z->avail_in = (uint32_t)coder->in.len;
    z->next_out = (uint8_t *)coder->out;
    z->avail_out = (uint32_t)coder->out_bytes;
    int status = it->in_body ? ISAL_DECOMP_OK : sp_isal.read_gzip_header(z, &it->header);
    it->in_body = status == ISAL_DECOMP_OK;
    if (it->in_body)
        status = sp_isal.inflate(z);
    return moved(coder, z->avail_in, z->avail_out, status >= 0,
                 z->block_state == ISAL_BLOCK_FINISH);
}

static size_t deflate(sp_coder *coder, uint16_t wrapper)
{
    struct isal_zstream *z = sp_coder_alloc(coder, sizeof *z + ISAL_DEF_LVL2_DEFAULT);
    if (z == NULL || !sp_isal_load(coder->env))
        return 0;
    sp_isal.deflate_stateless_init(z);
    z->next_in = (uint8_t *)coder->in.ptr;
    z->avail_in = (uint32_t)coder->in.len;
    z->next_out = (uint8_t *)coder->out;
    z->avail_out = (uint32_t)coder->out_bytes;
    z->level = 2;
    z->level_buf = (uint8_t *)(z + 1);
    z->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    z->gzip_flag = wrapper;
    z->end_of_stream = 1;
    return sp_isal.deflate_stateless(z) == COMP_OK ? z->total_out : 0;
}

static size_t gzip_encode(sp_coder *coder)
{
    return deflate(coder, IGZIP_GZIP);
}

/* ---- Hadoop's .deflate, which is zlib's format ---- */

/* ISA-L may read a few bytes past the end of a member, and leaves them in its buffer of bits. They
 * are the start of the next member, and too few to give any text. */
static bool zlib_begin(sp_coder *coder)
{
    gzip_state *it = coder->state;
    uint64_t ahead = it != NULL ? it->inflate.read_in : 0;
    size_t ahead_bytes = it != NULL ? (size_t)it->inflate.read_in_length / 8 : 0;
    if (!gzip_begin(coder))
        return false;
    it = coder->state;
    it->inflate.crc_flag = ISAL_ZLIB;
    it->in_body = true;
    sp_coder start = {.in = {(const char *)&ahead, ahead_bytes}, .out = coder->out, .state = it};
    return ahead_bytes == 0 || gzip_decode(&start) == SP_MID_MEMBER;
}

static size_t zlib_encode(sp_coder *coder)
{
    return deflate(coder, IGZIP_ZLIB);
}

static bool is_zlib(const sp_head *head)
{
    const unsigned char *bytes = (const unsigned char *)head->bytes;
    return (bytes[0] & 0x8F) == 8 && (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

/* ---- zstd ---- */

/* The size of the frames to be skipped at the start, which lz4 has too, as far as head shows. */
static size_t skipped_bytes(const sp_head *head)
{
    size_t at = 0;
    while (at + 8 <= sizeof *head &&
           (sp_load32(head->bytes + at) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        at += 8 + (size_t)sp_load32(head->bytes + at + 4);
    return sp_min(at, sizeof *head);
}

static size_t zstd_decoder_bytes(sp_env *env, const sp_head *head)
{
    (void)env;
    size_t skipped = skipped_bytes(head);
    size_t bytes =
        ZSTD_estimateDStreamSize_fromFrame(head->bytes + skipped, sizeof *head - skipped);
    return ZSTD_isError(bytes) ? STATE_BYTES : bytes;
}

static bool zstd_begin(sp_coder *coder)
{
    if (coder->state == NULL)
        coder->state =
            ZSTD_createDCtx_advanced((ZSTD_customMem){sp_coder_alloc, sp_coder_free, coder});
    return coder->state != NULL && !ZSTD_isError(ZSTD_DCtx_setParameter(
                                       coder->state, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX));
}

static sp_progress zstd_decode(sp_coder *coder)
{
    ZSTD_inBuffer in = {coder->in.ptr, coder->in.len, 0};
    ZSTD_outBuffer out = {coder->out, coder->out_bytes, 0};
    size_t status = ZSTD_decompressStream(coder->state, &out, &in);
    return moved(coder, in.size - in.pos, out.size - out.pos, !ZSTD_isError(status), status == 0);
}

static size_t zstd_encode(sp_coder *coder)
{
    ZSTD_CCtx *z = ZSTD_createCCtx_advanced((ZSTD_customMem){sp_coder_alloc, sp_coder_free, coder});
    if (z == NULL)
        return 0;
    ZSTD_CCtx_setParameter(z, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(z, ZSTD_c_checksumFlag, 1);
    size_t bytes = ZSTD_compress2(z, coder->out, coder->out_bytes, coder->in.ptr, coder->in.len);
    return ZSTD_isError(bytes) ? 0 : bytes;
}

/* ---- lz4 ---- */

/* A frame's sixth byte has the size of its blocks. The decoder holds two, and some history. */
enum { LZ4_SIZE_AT = 5 };

static size_t lz4_buffer_bytes(int size_code)
{
    return ((size_t)2 << (8 + 2 * size_code)) + (128 << 10);
}

static size_t lz4_decoder_bytes(sp_env *env, const sp_head *head)
{
    (void)env;
    size_t at = skipped_bytes(head) + LZ4_SIZE_AT;
    return (64 << 10) +
           lz4_buffer_bytes(at < sizeof *head ? head->bytes[at] >> 4 & 7 : LZ4F_max4MB);
}

static sp_progress lz4_decode_with(sp_coder *coder, LZ4F_dctx *z)
{
    size_t taken = coder->in.len;
    size_t given = coder->out_bytes;
    size_t status = LZ4F_decompress(z, coder->out, &given, coder->in.ptr, &taken, NULL);
    return moved(coder, coder->in.len - taken, coder->out_bytes - given, !LZ4F_isError(status),
                 status == 0);
}

#if LZ4_VERSION_NUMBER >= 10904

static bool lz4_begin(sp_coder *coder)
{
    if (coder->state == NULL)
        coder->state = LZ4F_createDecompressionContext_advanced(
            (LZ4F_CustomMem){sp_coder_alloc, sp_coder_alloc, sp_coder_free, coder}, LZ4F_VERSION);
    return coder->state != NULL;
}

static sp_progress lz4_decode(sp_coder *coder)
{
    return lz4_decode_with(coder, coder->state);
}

#else

/* Before 1.9.4, lz4 has no hook for an allocator. So an allocation as large as its buffers, which
 * is never touched, stands for them in the budget. */
typedef struct lz4_state {
    LZ4F_dctx *z;
    char head[LZ4_SIZE_AT + 1];
    size_t head_bytes;
} lz4_state;

static void lz4_close(void *state)
{
    LZ4F_freeDecompressionContext(((lz4_state *)state)->z);
}

static bool lz4_begin(sp_coder *coder)
{
    sp_coder_release(coder);
    lz4_state *it = state_of(coder, sizeof *it);
    if (it == NULL || LZ4F_isError(LZ4F_createDecompressionContext(&it->z, LZ4F_VERSION)))
        return false;
    coder->close = lz4_close;
    return true;
}

static sp_progress lz4_decode(sp_coder *coder)
{
    lz4_state *it = coder->state;
    size_t more = sp_min(coder->in.len, sizeof it->head - it->head_bytes);
    if (more > 0) {
        memcpy(it->head + it->head_bytes, coder->in.ptr, more);
        it->head_bytes += more;
        if (it->head_bytes == sizeof it->head && memcmp(it->head, "\x04\x22\x4D\x18", 4) == 0 &&
            sp_coder_alloc(coder, lz4_buffer_bytes(it->head[LZ4_SIZE_AT] >> 4 & 7)) == NULL)
            return SP_CODER_FAILED;
    }
    return lz4_decode_with(coder, it->z);
}

#endif

/* lz4 keeps its state on the stack, so it needs no allocator. */
static size_t lz4_encode(sp_coder *coder)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled};
    size_t bytes = LZ4F_compressFrame(coder->out, coder->out_bytes, coder->in.ptr, coder->in.len,
                                      &preferences);
    return LZ4F_isError(bytes) ? 0 : bytes;
}

/* ---- All codecs ---- */

#define FIND(name, magic)                                                                          \
    static size_t name##_find(spill_str stored, uint64_t offset)                                   \
    {                                                                                              \
        (void)offset;                                                                              \
        const char *found = memmem(stored.ptr, stored.len, magic, strlen(magic));                  \
        return found != NULL ? (size_t)(found - stored.ptr) : SIZE_MAX;                            \
    }

FIND(gzip, GZIP_MAGIC)
FIND(zstd, ZSTD_MAGIC)
FIND(lz4, LZ4_MAGIC)

/* clang-format off */
#define MAGIC(bytes) {bytes, sizeof(bytes) - 1}
#define METHODS(prefix) \
    .decoder_bytes = prefix##_decoder_bytes, .begin = prefix##_begin, .decode = prefix##_decode, \
    .encode = prefix##_encode, .find = prefix##_find
#define IN_BLOCKS(prefix) \
    METHODS(prefix), .is_slow = true, .begin_block = prefix##_begin_block, .join = prefix##_join
#define ZSTD METHODS(zstd), .encoder_bytes = 512 << 10, .encoder_factor = 8
#define DEFLATE \
    "Hadoop deflate", ".deflate", MAGIC(""), .decoder_bytes = gzip_decoder_bytes, \
    .begin = zlib_begin, .decode = gzip_decode, .encode = zlib_encode, .encoder_bytes = 512 << 10
#define HADOOPS(name) \
    "." #name, MAGIC(""), .decoder_bytes = sp_hadoop_decoder_bytes, .begin = sp_hadoop_begin, \
    .decode = sp_hadoop_##name##_decode, .encode = sp_hadoop_##name##_encode
/* clang-format on */

static const sp_codec codecs[] = {
    {"gzip", ".gz", MAGIC(GZIP_MAGIC), METHODS(gzip), .encoder_bytes = 512 << 10,
     .hadoop_class = SP_HADOOP_CODEC("Gzip")},
    {"zstd", ".zst", MAGIC(ZSTD_MAGIC), ZSTD, .hadoop_class = SP_HADOOP_CODEC("ZStandard")},
    /* pzstd starts with a frame to be skipped. */
    {"zstd", ".zstd", MAGIC("\x50\x2A\x4D\x18"), ZSTD},
    {"lz4", ".lz4", MAGIC(LZ4_MAGIC), METHODS(lz4)},
    {"bzip2", ".bz2", MAGIC("BZh"), IN_BLOCKS(sp_bzip2), .encoder_bytes = 1200 << 10,
     .encoder_factor = 8, .hadoop_class = SP_HADOOP_CODEC("BZip2")},
    {"xz", ".xz", MAGIC("\xFD\x37\x7A\x58\x5A"), IN_BLOCKS(sp_xz), .encoder_bytes = 1536 << 10,
     .encoder_factor = 8},
    {DEFLATE, .hadoop_class = SP_HADOOP_DEFAULT_CODEC},
    {DEFLATE, .hadoop_class = SP_HADOOP_CODEC("Deflate")},
    {"Hadoop Snappy", HADOOPS(snappy), .hadoop_class = SP_HADOOP_CODEC("Snappy")},
    {"Hadoop lz4", HADOOPS(lz4), .hadoop_class = SP_HADOOP_CODEC("Lz4")},
};

static bool is_named_by(const sp_codec *codec, const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension != NULL && strcasecmp(extension, codec->extension) == 0;
}

const sp_codec *sp_codec_of(const sp_head *given, const char *path)
{
    /* There are 16 kinds of frame to be skipped. */
    sp_head copy = *given;
    const sp_head *head = &copy;
    size_t skipped = skipped_bytes(given);
    if (skipped > 0) {
        copy.bytes[0] = (char)(copy.bytes[0] & 0xF0);
        /* The next frame tells lz4 from zstd. If that is out of sight, the name must. */
        const sp_codec *lz4 = sp_codec_by_name(".lz4");
        if (skipped + lz4->magic.len <= sizeof *given
                ? memcmp(given->bytes + skipped, lz4->magic.ptr, lz4->magic.len) == 0
                : is_named_by(lz4, path))
            return lz4;
    }

    for (const sp_codec *it = codecs; it < codecs + SP_LENGTH(codecs); it++) {
        if (it->magic.len == 0 ? is_named_by(it, path) &&
                                     (it->begin == zlib_begin ? is_zlib : sp_hadoop_is_block)(given)
                               : memcmp(head->bytes, it->magic.ptr, it->magic.len) == 0 &&
                                     (it->decode != sp_bzip2_decode || sp_bzip2_is_stream(head)))
            return it;
    }
    return NULL;
}

const sp_codec *sp_codec_by_name(const char *path)
{
    for (const sp_codec *it = codecs; it < codecs + SP_LENGTH(codecs); it++) {
        if (is_named_by(it, path))
            return it;
    }
    return NULL;
}

const sp_codec *sp_codec_by_class(sp_env *env, spill_str class)
{
    const char *dot = memrchr(class.ptr, '.', class.len);
    const char *name = dot != NULL ? dot + 1 : class.ptr;
    size_t len = (size_t)(class.ptr + class.len - name);
    for (const sp_codec *it = codecs; it < codecs + SP_LENGTH(codecs); it++) {
        const char *own = it->hadoop_class != NULL ? strrchr(it->hadoop_class, '.') + 1 : NULL;
        if (own != NULL && strlen(own) == len && memcmp(own, name, len) == 0)
            return it;
    }
    sp_fail(env, SPILL_ERR_USAGE,
            "the codec %.*s is not supported, only GzipCodec, BZip2Codec, DefaultCodec, "
            "DeflateCodec, SnappyCodec, Lz4Codec and ZStandardCodec",
            (int)sp_min(len, 200), name);
    return NULL;
}

bool sp_may_start_codec(char first_byte)
{
    for (const sp_codec *it = codecs; it < codecs + SP_LENGTH(codecs); it++) {
        if (it->magic.len > 0 && *it->magic.ptr == first_byte)
            return true;
    }
    return false;
}

size_t sp_codec_encode(sp_env *env, const sp_codec *codec, spill_str text, char *out)
{
    sp_coder coder = {env, SIZE_MAX, text, out, .out_bytes = sp_member_bytes_max(text.len)};
    sp_pool_expect_delay(env);
    size_t bytes = codec->encode(&coder);
    sp_coder_release(&coder);
    if (bytes == 0)
        sp_fail(env, SPILL_ERR_IO, "the %s library could not compress", codec->name);
    return bytes;
}
