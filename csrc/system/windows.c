// The Windows version of system.h. Paths are UTF-8 up to here, and every call to the system is a wide one.
#undef WINVER
#undef _WIN32_WINNT
#define WINVER 0x0A00       // Windows 10
#define _WIN32_WINNT 0x0A00 // NOLINT: the system's headers read these
#define WIN32_LEAN_AND_MEAN

#include "base/hash.h"
#include "system/system.h"
#include <errno.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

// These two need windows.h first.
#include <bcrypt.h>
#include <shellapi.h>

// Network drives refuse much larger transfers.
enum { LARGEST_TRANSFER = 1 << 24 };
// Virus scanners, indexers and sync clients hold a file open for a moment. This is how long they are waited for.
enum { PATIENCE_MS = 3000, LONGEST_PAUSE_MS = 50 };
enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

// Errors

// An error that has no errno value is passed on as this plus Windows' own code.
enum { NO_ERRNO = 1 << 16 };

static int to_errno(DWORD code) {
  switch (code) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_DRIVE:
    return ENOENT;
  case ERROR_DIRECTORY:
    return ENOTDIR;
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS:
    return EEXIST;
  case ERROR_ACCESS_DENIED:
    return EACCES;
  case ERROR_SHARING_VIOLATION:
  case ERROR_LOCK_VIOLATION:
  case ERROR_USER_MAPPED_FILE:
  case ERROR_DELETE_PENDING:
    return EBUSY;
  case ERROR_DISK_FULL:
  case ERROR_HANDLE_DISK_FULL:
    return ENOSPC;
  case ERROR_IO_DEVICE:
  case ERROR_CRC:
  case ERROR_READ_FAULT:
  case ERROR_WRITE_FAULT:
    return EIO;
  case ERROR_WRITE_PROTECT:
    return EROFS;
  case ERROR_NOT_ENOUGH_MEMORY:
  case ERROR_OUTOFMEMORY:
    return ENOMEM;
  case ERROR_FILENAME_EXCED_RANGE:
  case ERROR_INSUFFICIENT_BUFFER:
    return ENAMETOOLONG;
  case ERROR_NO_UNICODE_TRANSLATION:
    return EILSEQ;
  case ERROR_BROKEN_PIPE:
  case ERROR_NO_DATA:
  case ERROR_PIPE_NOT_CONNECTED:
    return EPIPE;
  default:
    return NO_ERRNO + (int)(code & 0xFFFF);
  }
}

static int outcome(BOOL succeeded) {
  return succeeded ? 0 : to_errno(GetLastError());
}

static int narrow(const wchar_t *wide, char *text, int size) {
  return outcome(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL));
}

static void describe_code(DWORD code, char *reason, int size) {
  wchar_t wide[128];
  DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  DWORD length = FormatMessageW(flags, NULL, code, 0, wide, ARRAYSIZE(wide), NULL);
  while (length > 0 && wcschr(L". \r\n", wide[length - 1])) {
    wide[--length] = L'\0';
  }
  if (length == 0 || narrow(wide, reason, size) != 0) {
    (void)snprintf(reason, (size_t)size, "Windows error %lu", code);
  }
}

bool sp_system_refuse(SpStatus *status, const char *action, int error) {
  char described[256];
  const char *reason = described;
  switch (error) {
  case ENOMEM:
    return sp_refuse_memory(status);
  case EBUSY:
    reason = "another program has the file open";
    break;
  case EACCES:
    reason = "Permission denied, or another program has the file open";
    break;
  case EILSEQ:
    reason = "the path is not UTF-8";
    break;
  default:
    if (error < NO_ERRNO) {
      reason = strerror(error); // NOLINT(concurrency-mt-unsafe): on Windows each thread has its own buffer
    } else {
      describe_code((DWORD)(error - NO_ERRNO), described, sizeof described);
    }
  }
  return sp_refuse(status, error == ENOENT || error == ENOTDIR ? "not_found" : "io", "cannot %s: %s", action, reason);
}

typedef struct {
  ULONGLONG since;
  DWORD pause;
} Patience;

// Whether to try again, after a pause, a call that gave `error`. A file that is held open gives either of these two.
static bool waits_out(Patience *patience, int error) {
  if (patience->pause == 0) {
    *patience = (Patience){.since = GetTickCount64(), .pause = 1};
  }
  if ((error != EBUSY && error != EACCES) || GetTickCount64() - patience->since >= PATIENCE_MS) {
    return false;
  }
  Sleep(patience->pause);
  patience->pause = min(patience->pause * 2, LONGEST_PAUSE_MS);
  return true;
}

// Paths

#define SEPARATORS "\\/"
// A path that starts so is exempt from the limit of 260 characters.
#define LONG_PATH L"\\\\?\\"
#define LONG_SHARE L"\\\\?\\UNC"

enum { LONGEST_NAME = 255 };
enum { LONG_PATH_LENGTH = ARRAYSIZE(LONG_PATH) - 1, LONG_SHARE_LENGTH = ARRAYSIZE(LONG_SHARE) - 1 };

typedef wchar_t WidePath[SP_PATH_MAX + LONG_SHARE_LENGTH];

static bool is_separator(char c) {
  return c == '\\' || c == '/';
}

static size_t past_parts(const char *path, size_t at, int count) {
  for (; count > 0; count--) {
    at += strspn(path + at, SEPARATORS);
    at += strcspn(path + at, SEPARATORS);
  }
  return at;
}

// The length of the drive or share that a path starts with: C:, \\server\share, \\?\C: or \\?\UNC\server\share.
static size_t root_length(const char *path) {
  if (!is_separator(path[0]) || !is_separator(path[1])) {
    return (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':' ? 2 : 0;
  }
  bool is_long_share = path[2] == '?' && past_parts(path, 0, 2) == LONG_SHARE_LENGTH && !_strnicmp(path + 4, "UNC", 3);
  return past_parts(path, 0, is_long_share ? 4 : 2);
}

// It keeps to the folder's own kind of separator. "C:" alone is that drive's current folder, and takes none.
int sp_join(const char *folder, const char *name, char *path, size_t size) {
  size_t length = strlen(folder);
  const char *separator = length == 2 && folder[1] == ':' ? "" : strchr(folder, '\\') ? "\\" : "/";
  while (length > 0 && is_separator(folder[length - 1])) {
    length--;
  }
  if ((size_t)snprintf(path, size, "%.*s%s%s", (int)length, folder, separator, name) >= size) {
    return ENAMETOOLONG;
  }
  for (char *slash = path + length; separator[0] == '\\' && (slash = strchr(slash, '/')) != NULL;) {
    *slash = '\\';
  }
  return 0;
}

const char *sp_file_name(const char *path) {
  const char *root_end = path + root_length(path);
  const char *name = path + strlen(path);
  while (name > root_end && !is_separator(name[-1])) {
    name--;
  }
  return name;
}

int sp_beside(const char *path, const char *name, SpPath sibling) {
  SpPath folder;
  (void)snprintf(folder, sizeof folder, "%.*s", (int)(sp_file_name(path) - path), path);
  return sp_join(folder, name, sibling, SP_PATH_MAX);
}

size_t sp_next_folder(const char *path, size_t length) {
  length = length > 0 ? length : root_length(path);
  return path[length + strspn(path + length, SEPARATORS)] ? past_parts(path, length, 1) : 0;
}

static int widen(const char *text, WidePath wide) {
  return outcome(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, SP_PATH_MAX));
}

// Of a call that returns a path's length: 0 if it failed, or the size that it would need.
static int path_outcome(DWORD length) {
  return length >= SP_PATH_MAX ? ENAMETOOLONG : outcome(length > 0);
}

// Systems differ in how they refuse such a name.
static bool has_overlong_part(const wchar_t *path) {
  size_t length = 0;
  for (; *path && length <= LONGEST_NAME; path++) {
    length = *path == L'\\' ? 0 : length + 1;
  }
  return length > LONGEST_NAME;
}

// The absolute, long form of a path. The system takes that form literally, so it is first tidied as any other.
static int to_system_path(const char *path, WidePath wide) {
  WidePath full;
  int error = path[0] ? widen(path, wide) : ENOENT;
  error = error ? error : path_outcome(GetFullPathNameW(wide, SP_PATH_MAX, full, NULL));
  if (error || has_overlong_part(full)) {
    return error ? error : ENAMETOOLONG;
  }
  bool has_drive = full[0] != L'\\';
  bool has_share = !has_drive && full[2] != L'?' && full[2] != L'.'; // the rest are long already, or are devices
  const wchar_t *prefix = has_drive ? LONG_PATH : has_share ? LONG_SHARE : L"";
  const wchar_t *rest = full + has_share;
  wmemcpy(wide, prefix, wcslen(prefix));
  wmemcpy(wide + wcslen(prefix), rest, wcslen(rest) + 1);
  return 0;
}

// The form that a player would know.
static int from_system_path(const wchar_t *wide, SpPath path) {
  if (wcsncmp(wide, LONG_SHARE L"\\", LONG_SHARE_LENGTH + 1) == 0) {
    path[0] = '\\';
    return narrow(wide + LONG_SHARE_LENGTH, path + 1, SP_PATH_MAX - 1);
  }
  bool has_drive = wcsncmp(wide, LONG_PATH, LONG_PATH_LENGTH) == 0 && wcschr(wide, L':') == wide + LONG_PATH_LENGTH + 1;
  return narrow(has_drive ? wide + LONG_PATH_LENGTH : wide, path, SP_PATH_MAX);
}

// It opens folders too, and leaves others free to read, write, rename and remove what it opens.
static int open_existing(const wchar_t *wide, DWORD access, HANDLE *handle) {
  *handle = CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  return outcome(*handle != INVALID_HANDLE_VALUE);
}

// Some virtual drives cannot say where a handle leads, and there the path stands as it is.
static int follow_links(const wchar_t *wide, SpPath resolved) {
  WidePath final;
  HANDLE handle;
  int error = open_existing(wide, 0, &handle);
  if (error) {
    return error;
  }
  bool is_known = path_outcome(GetFinalPathNameByHandleW(handle, final, SP_PATH_MAX, VOLUME_NAME_DOS)) == 0;
  CloseHandle(handle);
  return from_system_path(is_known ? final : wide, resolved);
}

int sp_resolve_folder(const char *path, SpPath resolved) {
  WidePath wide;
  SpPath absolute;
  SpPath folder;
  int error = to_system_path(path, wide);
  error = error ? error : from_system_path(wide, absolute);
  if (error || root_length(absolute) == strlen(absolute)) { // a share or a device is in no folder
    return error ? error : from_system_path(wide, resolved);
  }
  error = sp_beside(absolute, "", folder);
  error = error ? error : to_system_path(folder, wide);
  error = error ? error : follow_links(wide, folder);
  return error ? error : sp_join(folder, sp_file_name(absolute), resolved, SP_PATH_MAX);
}

static bool is_link(const wchar_t *wide) {
  WIN32_FIND_DATAW entry;
  HANDLE search = FindFirstFileW(wide, &entry);
  return search != INVALID_HANDLE_VALUE && FindClose(search) && IsReparseTagNameSurrogate(entry.dwReserved0);
}

// An ordinary file is not opened for this: were it replaced meanwhile, its handle would lead to where deleted files go.
// A link that leads nowhere is an error.
int sp_resolve(const char *path, SpPath resolved) {
  WidePath wide;
  int error = to_system_path(path, wide);
  if (error) {
    return error;
  }
  DWORD attributes = GetFileAttributesW(wide);
  bool may_lead_on =
      attributes != INVALID_FILE_ATTRIBUTES &&
      (attributes & FILE_ATTRIBUTE_DIRECTORY || (attributes & FILE_ATTRIBUTE_REPARSE_POINT && is_link(wide)));
  return may_lead_on ? follow_links(wide, resolved) : sp_resolve_folder(path, resolved);
}

bool sp_may_be_within(const char *path, const char *place) {
  WidePath inner;
  WidePath outer;
  if (widen(path, inner) != 0 || widen(place, outer) != 0) {
    return true;
  }
  size_t length = wcslen(outer);
  length -= length > 0 && outer[length - 1] == L'\\';
  return wcslen(inner) >= length && (inner[length] == L'\0' || inner[length] == L'\\') &&
         CompareStringOrdinal(inner, (int)length, outer, (int)length, TRUE) == CSTR_EQUAL;
}

bool sp_takes_any_name(void) {
  return false;
}

bool sp_user_folder(SpPath folder, SpStatus *status) {
  WidePath wide;
  return (path_outcome(GetEnvironmentVariableW(L"APPDATA", wide, SP_PATH_MAX)) == 0 &&
          narrow(wide, folder, SP_PATH_MAX) == 0 && root_length(folder) > 0) ||
         sp_refuse(status, "not_found", "there is no place for saves: APPDATA is not set to a folder");
}

// Files

// Windows counts ticks of 100 ns from 1601.
static const int64_t TICKS_AT_1970 = INT64_C(116444736000000000);
static const double TICKS_PER_SECOND = 1e7;

static uint64_t join_halves(DWORD high, DWORD low) {
  return (uint64_t)high << 32 | low;
}

static double to_seconds(FILETIME time) {
  return (double)(int64_t)(join_halves(time.dwHighDateTime, time.dwLowDateTime) - TICKS_AT_1970) / TICKS_PER_SECOND;
}

static HANDLE to_handle(SpFile file) {
  return (HANDLE)file; // NOLINT(performance-no-int-to-ptr): a handle is no address
}

static DWORD one_transfer(size_t size) {
  return (DWORD)min(size, LARGEST_TRANSFER);
}

static int describe(HANDLE handle, const char *path, SpFileInfo *info) {
  BY_HANDLE_FILE_INFORMATION facts;
  *info = (SpFileInfo){0};
  if (GetFileType(handle) != FILE_TYPE_DISK) {
    return 0;
  }
  if (!GetFileInformationByHandle(handle, &facts)) {
    return outcome(FALSE);
  }
  uint64_t number = join_halves(facts.nFileIndexHigh, facts.nFileIndexLow);
  info->is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
  info->is_file = !info->is_folder;
  info->size = join_halves(facts.nFileSizeHigh, facts.nFileSizeLow);
  info->device = facts.dwVolumeSerialNumber;
  info->number = number ? number : sp_hash(path, strlen(path)); // some network drives number no file
  info->changed_at = to_seconds(facts.ftLastWriteTime);
  info->touched_at = fmax(info->changed_at, to_seconds(facts.ftCreationTime));
  return 0;
}

// Most drives let a file be replaced while it is being read, but FAT, many shares and wine do not. So that a run of
// readers cannot starve a save there, each passes this gate to open a file, and a rename keeps it shut. There is one
// gate for each file name, shared by all processes. Without it a save still works, so it may be NULL.
static HANDLE shut_gate(const wchar_t *wide) {
  wchar_t name[MAX_PATH] = L"savepoint-";
  size_t length = wcslen(name);
  LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, wcsrchr(wide, L'\\') + 1, -1, name + length,
                (int)(MAX_PATH - 1 - length), NULL, NULL, 0);
  HANDLE gate = CreateMutexW(NULL, FALSE, name);
  if (gate) {
    WaitForSingleObject(gate, PATIENCE_MS);
  }
  return gate;
}

static void open_gate(HANDLE gate) {
  if (gate) {
    ReleaseMutex(gate);
    CloseHandle(gate);
  }
}

static int open_and_describe(const char *path, DWORD access, HANDLE *handle, SpFileInfo *info) {
  WidePath wide;
  Patience patience = {0};
  int error = to_system_path(path, wide);
  if (error) {
    return error;
  }
  do {
    HANDLE gate = shut_gate(wide);
    error = open_existing(wide, access, handle);
    open_gate(gate);
  } while (error == EBUSY && waits_out(&patience, error));
  if (error) {
    return error;
  }
  error = describe(*handle, path, info);
  if (error) {
    CloseHandle(*handle);
  }
  return error;
}

int sp_file_info(const char *path, SpFileInfo *info) {
  HANDLE handle;
  int error = open_and_describe(path, 0, &handle, info);
  return error ? error : outcome(CloseHandle(handle));
}

int sp_open_to_read(const char *path, SpFile *file, SpFileInfo *info) {
  HANDLE handle;
  int error = open_and_describe(path, GENERIC_READ, &handle, info);
  if (error) {
    return error;
  }
  if (info->is_folder) {
    CloseHandle(handle);
    return EISDIR;
  }
  *file = (SpFile)handle;
  return 0;
}

int sp_read_up_to(SpFile file, SpBuffer *bytes, size_t size) {
  if (!sp_buffer_try_reserve(bytes, size > bytes->size ? size - bytes->size : 0)) {
    return ENOMEM;
  }
  int error = 0;
  for (DWORD got = 1; error == 0 && got > 0 && bytes->size < size;) {
    error = outcome(ReadFile(to_handle(file), bytes->data + bytes->size, one_transfer(size - bytes->size), &got, NULL));
    bytes->size += error ? 0 : got;
  }
  bytes->data[bytes->size] = 0;
  return error == EPIPE ? 0 : error; // that is how a pipe ends
}

// A new file takes its permissions from its folder.
int sp_create(const char *path, const SpFileInfo *like, SpFile *file) {
  WidePath wide;
  (void)like;
  int error = to_system_path(path, wide);
  if (error) {
    return error;
  }
  HANDLE handle = CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, NULL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
  *file = (SpFile)handle;
  return outcome(handle != INVALID_HANDLE_VALUE);
}

int sp_write_all(SpFile file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    DWORD written;
    int error =
        outcome(WriteFile(to_handle(file), (const char *)bytes + done, one_transfer(size - done), &written, NULL));
    if (error || written == 0) {
      return error ? error : ENOSPC;
    }
    done += written;
  }
  return 0;
}

void sp_set_changed_at(SpFile file, double time) {
  uint64_t ticks = (uint64_t)((int64_t)(time * TICKS_PER_SECOND) + TICKS_AT_1970);
  FILETIME when = {.dwLowDateTime = (DWORD)ticks, .dwHighDateTime = (DWORD)(ticks >> 32)};
  SetFileTime(to_handle(file), NULL, NULL, &when);
}

int sp_sync(SpFile file) {
  return outcome(FlushFileBuffers(to_handle(file)));
}

int sp_close(SpFile file) {
  return outcome(CloseHandle(to_handle(file)));
}

// Unlike MoveFileExW, this replaces a file that others have open, if they share it as savepoint's readers do. It takes
// Windows 10 and NTFS. MinGW's headers lack its names, FileRenameInfoEx and FILE_RENAME_FLAG_POSIX_SEMANTICS among
// them.
static bool replace_open_file(const wchar_t *from, const wchar_t *to) {
  enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
  struct {
    DWORD flags;
    HANDLE root;
    DWORD name_size;
    WidePath name;
  } request = {.flags = REPLACE_IF_EXISTS | POSIX_SEMANTICS, .name_size = (DWORD)(wcslen(to) * sizeof *to)};
  HANDLE handle;
  wmemcpy(request.name, to, wcslen(to));
  if (open_existing(from, DELETE, &handle) != 0) {
    return false;
  }
  bool replaced =
      SetFileInformationByHandle(handle, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, &request, sizeof request);
  CloseHandle(handle);
  return replaced;
}

int sp_rename(const char *from, const char *to) {
  WidePath source;
  WidePath target;
  Patience patience = {0};
  int error = to_system_path(from, source);
  error = error ? error : to_system_path(to, target);
  if (error) {
    return error;
  }
  HANDLE gate = shut_gate(target);
  do {
    error = outcome(MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    error = error == EACCES && replace_open_file(source, target) ? 0 : error;
  } while (waits_out(&patience, error));
  open_gate(gate);
  return error;
}

int sp_remove(const char *path) {
  WidePath wide;
  Patience patience = {0};
  int error = to_system_path(path, wide);
  if (error) {
    return error;
  }
  do {
    error = outcome(DeleteFileW(wide));
  } while (waits_out(&patience, error));
  return error;
}

int sp_make_folder(const char *path) {
  WidePath wide;
  int error = to_system_path(path, wide);
  return error ? error : outcome(CreateDirectoryW(wide, NULL));
}

// NTFS flushes a folder when asked. Windows promises that of no drive, so only a failing disk is a failure.
int sp_sync_folder(const char *path) {
  WidePath wide;
  HANDLE folder;
  int error = to_system_path(path, wide);
  error = error ? error : open_existing(wide, GENERIC_WRITE, &folder);
  if (error == 0) {
    error = outcome(FlushFileBuffers(folder));
    CloseHandle(folder);
  }
  return error == EIO || error == ENOSPC ? error : 0;
}

static int add_name(SpBuffer *names, const wchar_t *wide) {
  char name[3 * MAX_PATH];
  int error = narrow(wide, name, sizeof name);
  if (error || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
    return error;
  }
  size_t size = strlen(name) + 1;
  if (!sp_buffer_try_reserve(names, size)) {
    return ENOMEM;
  }
  memcpy(names->data + names->size, name, size);
  names->size += size;
  return 0;
}

int sp_list_folder(const char *path, SpBuffer *names) {
  SpPath pattern;
  WidePath wide;
  WIN32_FIND_DATAW entry;
  int error = to_system_path(path, wide);
  DWORD attributes = error ? INVALID_FILE_ATTRIBUTES : GetFileAttributesW(wide);
  if (attributes != INVALID_FILE_ATTRIBUTES && !(attributes & FILE_ATTRIBUTE_DIRECTORY)) {
    return ENOTDIR;
  }
  error = error ? error : sp_join(path, "*", pattern, sizeof pattern);
  error = error ? error : to_system_path(pattern, wide);
  if (error) {
    return error;
  }
  HANDLE search = FindFirstFileW(wide, &entry);
  if (search == INVALID_HANDLE_VALUE) {
    return GetLastError() == ERROR_FILE_NOT_FOUND ? 0 : outcome(FALSE); // an empty drive has not even "."
  }
  do {
    error = add_name(names, entry.cFileName);
  } while (error == 0 && FindNextFileW(search, &entry));
  error = error || GetLastError() == ERROR_NO_MORE_FILES ? error : outcome(FALSE);
  FindClose(search);
  return error;
}

double sp_now(void) {
  FILETIME now;
  GetSystemTimePreciseAsFileTime(&now);
  return to_seconds(now);
}

int sp_random_bytes(void *bytes, size_t size) {
  return BCRYPT_SUCCESS(BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG)) ? 0 : EIO;
}

// The command's terminal

// A console takes characters, whatever its code page. A file or a pipe gets the bytes as they are.
int sp_print(bool as_error, const char *text, size_t size) {
  HANDLE stream = GetStdHandle(as_error ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
  DWORD mode;
  if (size == 0 || !GetConsoleMode(stream, &mode)) {
    return sp_write_all((SpFile)stream, text, size);
  }
  wchar_t *wide = malloc(size * sizeof *wide);
  if (!wide) {
    return ENOMEM;
  }
  DWORD length = (DWORD)MultiByteToWideChar(CP_UTF8, 0, text, (int)size, wide, (int)size);
  int error = outcome(length > 0);
  for (DWORD done = 0, written = 0; error == 0 && done < length; done += written) {
    error = outcome(WriteConsoleW(stream, wide + done, length - done, &written, NULL));
  }
  free(wide);
  return error;
}

bool sp_use_terminal(void) {
  HANDLE stream = GetStdHandle(STD_OUTPUT_HANDLE);
  DWORD mode;
  return GetConsoleMode(stream, &mode) && SetConsoleMode(stream, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static bool is_in_local_code_page(const wchar_t *wide, const char *text) {
  SpPath local;
  return WideCharToMultiByte(CP_ACP, 0, wide, -1, local, sizeof local, NULL, NULL) && strcmp(local, text) == 0;
}

// `main` gets its arguments in the local code page, with "?" for what that lacks, but the command line is whole.
// An argument that is not on it came from a wildcard.
bool sp_argument_as_utf8(const char *given, int from_end, SpPath argument) {
  WidePath wide;
  int count = 0;
  wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
  bool is_typed = words && from_end < count && is_in_local_code_page(words[count - from_end], given);
  bool is_wide = is_typed || MultiByteToWideChar(CP_ACP, 0, given, -1, wide, SP_PATH_MAX);
  bool converted = is_wide && narrow(is_typed ? words[count - from_end] : wide, argument, SP_PATH_MAX) == 0;
  LocalFree(words);
  return converted;
}

// Threads and processes

static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE change = CONDITION_VARIABLE_INIT;

void sp_lock(void) {
  AcquireSRWLockExclusive(&lock);
}

void sp_unlock(void) {
  ReleaseSRWLockExclusive(&lock);
}

void sp_await_change(void) {
  SleepConditionVariableSRW(&change, &lock, INFINITE, 0);
}

void sp_announce_change(void) {
  WakeAllConditionVariable(&change);
}

struct SpThread {
  HANDLE handle;
  void (*work)(void *);
  void *argument;
};

static unsigned __stdcall run_thread(void *thread) {
  ((SpThread *)thread)->work(((SpThread *)thread)->argument);
  return 0;
}

int sp_start_thread(void (*work)(void *), void *argument, SpThread **thread) {
  SpThread *started = malloc(sizeof *started);
  *thread = NULL;
  if (!started) {
    return ENOMEM;
  }
  *started = (SpThread){.work = work, .argument = argument};
  started->handle = to_handle(
      (SpFile)_beginthreadex(NULL, SP_THREAD_STACK, run_thread, started, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL));
  if (!started->handle) {
    free(started);
    return EAGAIN;
  }
  *thread = started;
  return 0;
}

bool sp_thread_has_ended(const SpThread *thread) {
  return WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0;
}

void sp_join_thread(SpThread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
  free(thread);
}

void sp_stay_loaded(void) {
  HMODULE self;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (LPCWSTR)&lock, &self);
}

static void (*exit_work)(void);

// A thread that Windows has ended may have held the lock, and then nothing more can be done.
static void run_exit_work(void) {
  Patience patience = {0};
  while (!TryAcquireSRWLockExclusive(&lock)) {
    if (!waits_out(&patience, EBUSY)) {
      return;
    }
  }
  sp_unlock();
  exit_work();
}

// What a DLL gives to atexit runs only after Windows has ended every other thread. The program's own list runs before
// that, and belongs to whichever C library the program uses.
static void watch_c_libraries(void) {
  static const struct {
    const wchar_t *library;
    const char *at_exit;
  } SHARED[] = {{L"ucrtbase.dll", "_crt_atexit"}, {L"msvcrt.dll", "atexit"}, {L"msvcr120.dll", "atexit"}};
  typedef int(__cdecl * AtExit)(void (*)(void));
  for (size_t i = 0; i < ARRAYSIZE(SHARED); i++) {
    HMODULE library = GetModuleHandleW(SHARED[i].library);
    FARPROC at_exit = library ? GetProcAddress(library, SHARED[i].at_exit) : NULL;
    if (at_exit) {
      ((AtExit)(void (*)(void))at_exit)(run_exit_work);
    }
  }
}

int sp_watch_process(void (*at_exit)(void), void (*in_child)(void)) {
  static volatile LONG watching;
  (void)in_child;
  if (InterlockedExchange(&watching, TRUE)) {
    return 0;
  }
  exit_work = at_exit;
  if (atexit(run_exit_work) != 0) {
    InterlockedExchange(&watching, FALSE);
    return ENOMEM;
  }
  watch_c_libraries();
  return 0;
}

SpProcess sp_this_process(void) {
  return (SpProcess)GetCurrentProcessId();
}

uint64_t sp_process_space(void) {
  wchar_t name[MAX_COMPUTERNAME_LENGTH + 1];
  DWORD length = ARRAYSIZE(name);
  return GetComputerNameW(name, &length) ? sp_hash(name, length * sizeof *name) : 0;
}

bool sp_process_exists(SpProcess process) {
  HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)process);
  if (!handle) {
    return GetLastError() != ERROR_INVALID_PARAMETER;
  }
  bool is_running = WaitForSingleObject(handle, 0) == WAIT_TIMEOUT;
  CloseHandle(handle);
  return is_running;
}

bool sp_can_fork(void) {
  return false;
}

// So none of these is called.
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)

int sp_fork(SpProcess *child, SpFile *channel) {
  (void)child, (void)channel;
  return ENOSYS;
}

void sp_leave_child(void) {
  abort();
}

void sp_end_after(double seconds) {
  (void)seconds;
}

int sp_send(SpFile channel, const void *bytes, size_t size) {
  (void)channel, (void)bytes, (void)size;
  return ENOSYS;
}

int sp_receive(SpFile channel, void *bytes, size_t size, double seconds) {
  (void)channel, (void)bytes, (void)size, (void)seconds;
  return ENOSYS;
}

int sp_reap(SpProcess child, bool kill_first) {
  (void)child, (void)kill_first;
  return 0;
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
