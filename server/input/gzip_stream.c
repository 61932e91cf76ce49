/* gzip through ISA-L, which is more than twice as fast as zlib. It stops after one member and says
 * nothing of a cut stream, so both are handled here. */
#include "byte_stream.h"

#include <isa-l/igzip_lib.h>

#define COMPRESSED_BYTES (128 * 1024)

typedef struct gzip_stream {
    byte_stream stream;
    struct inflate_state state;
    uint8_t compressed[COMPRESSED_BYTES];
} gzip_stream;

static bool refill(gzip_stream *gzip)
{
    if (!gzip->state.avail_in) {
        gzip->state.next_in = gzip->compressed;
        gzip->state.avail_in =
            stream_read(gzip->stream.below, (char *)gzip->compressed, sizeof gzip->compressed);
    }
    return gzip->state.avail_in > 0;
}

/* Steps over the zeros that may pad a member. False if nothing follows them. */
static bool start_next_member(gzip_stream *gzip)
{
    for (; refill(gzip); gzip->state.next_in++, gzip->state.avail_in--) {
        if (*gzip->state.next_in) {
            isal_inflate_reset(&gzip->state);
            gzip->state.crc_flag = ISAL_GZIP;
            return true;
        }
    }
    return false;
}

/* ISA-L returns with the wide vector registers in use, and until they are cleared every SSE
 * instruction of this thread, and of threads that it starts, runs at half speed. */
static void clear_wide_registers(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
#endif
}

static size_t produce_inflated(byte_stream *self, char *buffer, size_t capacity)
{
    gzip_stream *gzip = (gzip_stream *)self;
    struct inflate_state *state = &gzip->state;
    size_t size = 0;
    while (!size && !self->damage) {
        if (state->block_state == ISAL_BLOCK_FINISH && !start_next_member(gzip))
            break;
        bool has_input = refill(gzip);
        state->next_out = (uint8_t *)buffer;
        state->avail_out = MIN(capacity, UINT32_MAX);
        int result = isal_inflate(state);
        clear_wide_registers();
        size = (char *)state->next_out - buffer;
        if (result == ISAL_INCORRECT_CHECKSUM)
            self->damage = g_strdup("the gzip checksum is wrong");
        else if (result != ISAL_DECOMP_OK)
            self->damage = g_strdup("the gzip stream is damaged");
        else if (!size && !has_input && state->block_state != ISAL_BLOCK_FINISH)
            self->damage = g_strdup("the gzip stream is truncated");
    }
    return size;
}

byte_stream *stream_from_gzip(byte_stream *below)
{
    gzip_stream *gzip =
        stream_new(sizeof *gzip, (byte_stream){produce_inflated, NULL, below->settings, below});
    isal_inflate_init(&gzip->state);
    gzip->state.crc_flag = ISAL_GZIP;
    return &gzip->stream;
}
