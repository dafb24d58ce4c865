#include "store/reading.h"
#include "base/hash.h"
#include "store/frame.h"

static bool read_head(SpFile file, const SpFileInfo *info, uint32_t max_bytes, SpBuffer *bytes, SpStatus *status) {
  SpFrame frame;
  if (!sp_frame_read_lead(bytes->data, bytes->size, &frame, status)) {
    return false;
  }
  int error = frame.head_size <= info->size ? sp_read_up_to(file, bytes, frame.head_size) : 0;
  if (error) {
    return sp_system_refuse(status, "read", error);
  }
  return sp_frame_read_head(bytes->data, bytes->size, max_bytes, &frame, status) &&
         sp_frame_check_size(&frame, info->size, status);
}

// A pipe has no size, so it is read in growing steps.
static bool read_rest(SpFile file, const SpFileInfo *info, uint32_t max_bytes, SpBuffer *bytes, SpStatus *status) {
  uint64_t most = sp_looks_binary(bytes->data, bytes->size) ? (uint64_t)max_bytes + max_bytes / 128 + 1024 : max_bytes;
  uint64_t guess = info->is_file ? info->size : 0;
  while (guess <= most && bytes->size <= most) {
    int error = sp_read_up_to(file, bytes, (size_t)guess + 1);
    if (error || bytes->size <= guess) {
      return !error || sp_system_refuse(status, "read", error);
    }
    guess = bytes->size < most / 2 ? 2 * bytes->size : most;
  }
  return sp_refuse(status, "limit", "the file is larger than the limit of %u bytes", (unsigned)max_bytes);
}

bool sp_read_file(const char *path, uint32_t max_bytes, SpFileExtent extent, SpBuffer *bytes, SpFileInfo *info,
                  SpStatus *status) {
  SpFile file;
  int error = sp_open_to_read(path, &file, info);
  if (error) {
    return sp_system_refuse(status, "open", error);
  }
  error = sp_read_up_to(file, bytes, SP_FRAME_LEAD_MAX);
  bool read;
  if (error) {
    read = sp_system_refuse(status, "read", error);
  } else if (extent != SP_WHOLE_FILE && info->is_file && sp_has_magic(bytes->data, bytes->size)) {
    read = read_head(file, info, max_bytes, bytes, status);
  } else if (extent == SP_START) {
    error = sp_read_up_to(file, bytes, SP_START_SIZE);
    read = !error || sp_system_refuse(status, "read", error);
  } else {
    read = read_rest(file, info, max_bytes, bytes, status);
  }
  sp_close(file);
  return read;
}

typedef struct {
  SpFile file;
  SpBuffer piece;
  int error;
} Pieces;

static const void *next_piece(void *source, size_t *size) {
  enum { PIECE_SIZE = 1 << 16 };
  Pieces *pieces = source;
  pieces->piece.size = 0;
  pieces->error = sp_read_up_to(pieces->file, &pieces->piece, PIECE_SIZE);
  *size = pieces->error ? 0 : pieces->piece.size;
  return pieces->piece.data;
}

bool sp_hash_file(const char *path, size_t skipped, uint64_t *hash) {
  Pieces pieces = {0};
  SpFileInfo info;
  if (sp_open_to_read(path, &pieces.file, &info) != 0) {
    return false;
  }
  bool is_ready = info.is_file && info.size <= SP_MAX_BYTES && sp_read_up_to(pieces.file, &pieces.piece, skipped) == 0;
  *hash = is_ready ? sp_hash_pieces(next_piece, &pieces) : 0;
  sp_buffer_free(&pieces.piece);
  sp_close(pieces.file);
  return is_ready && pieces.error == 0;
}
