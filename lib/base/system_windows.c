#include "base/system.h"

#include "base/quota.h"
#include "base/transfer.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <sys/stat.h>
#include <windows.h>

enum {
    LONGEST_PATH = 4096,
    MOST_RENAMES = 100 /* 10 ms apart */
};

void *lmo_aligned_alloc(size_t bytes)
{
    return _aligned_malloc(bytes, LMO_ALIGNMENT);
}

void *lmo_realloc(void *memory, size_t bytes)
{
    return _aligned_realloc(memory, bytes, LMO_ALIGNMENT);
}

void lmo_free(void *memory)
{
    _aligned_free(memory);
}

/* The heap hands large blocks back as they are freed. */
void lmo_discard_pages(char *memory, int64_t bytes)
{
    (void)memory, (void)bytes;
}

bool lmo_can_map(size_t bytes)
{
    void *trial = VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return trial && VirtualFree(trial, 0, MEM_RELEASE);
}

static lmo_quota process_quota;

static void read_process_quota(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    process_quota =
        (lmo_quota){GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), (double)memory.ullTotalPhys};
}

lmo_quota lmo_process_quota(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_quota);
    return process_quota;
}

/* A mask covers one group of 64 processors, so only a narrowed one is a limit. */
int64_t lmo_allowed_processors(void)
{
    DWORD_PTR own = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return own == all ? INT64_MAX : __builtin_popcountll(own);
}

int lmo_start_thread(pthread_t *thread, void *(*start)(void *), void *argument)
{
    return pthread_create(thread, NULL, start, argument);
}

int lmo_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
    return 0;
}

int64_t lmo_process_id(void)
{
    return GetCurrentProcessId();
}

static int widen(const char *path, wchar_t wide[LONGEST_PATH])
{
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH))
        return 0;
    return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
}

/* The working folder is not searched. */
void *lmo_library_open(const char *name)
{
    wchar_t wide[LONGEST_PATH];
    return widen(name, wide) ? NULL : LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void (*lmo_library_function(void *library, const char *name))(void)
{
    return (void (*)(void))GetProcAddress(library, name);
}

/* The path behind any symbolic links, of a regular file or of none. */
static int resolve(const char *path, wchar_t wide[LONGEST_PATH])
{
    const int error = *path ? widen(path, wide) : ENOENT;
    HANDLE file =
        error ? INVALID_HANDLE_VALUE
              : CreateFileW(wide, 0, 0, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return error;
    BY_HANDLE_FILE_INFORMATION facts;
    const bool is_regular = GetFileType(file) == FILE_TYPE_DISK &&
                            GetFileInformationByHandle(file, &facts) &&
                            !(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    GetFinalPathNameByHandleW(file, wide, LONGEST_PATH, 0); /* a failure leaves the path as given */
    CloseHandle(file);
    return is_regular ? 0 : LMO_NOT_REGULAR;
}

int lmo_read_start(const char *path, void *bytes, int64_t capacity, int64_t *size)
{
    wchar_t wide[LONGEST_PATH];
    int error = resolve(path, wide);
    const int file = error ? -1 : _wopen(wide, O_RDONLY | O_BINARY | O_NOINHERIT);
    if (file < 0)
        return error ? error : errno;
    *size = _filelengthi64(file);
    error = *size < 0 ? errno : lmo_transfer(file, bytes, lmo_min(capacity, *size), false);
    close(file);
    return error;
}

/* A file cannot be replaced while it is open, as it is for a moment in a virus scanner. */
static int rename_over(const wchar_t *from, const wchar_t *to)
{
    for (int attempt = 0; attempt < MOST_RENAMES; attempt++, Sleep(10))
        if (MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
            return 0;
    return EACCES;
}

int lmo_write_atomically(const char *path, const void *bytes, int64_t size)
{
    wchar_t wide[LONGEST_PATH], partial[LONGEST_PATH + 20];
    int error = resolve(path, wide), file = -1;
    for (int attempt = 0; error == 0 && file < 0; attempt++) {
        swprintf(partial, sizeof partial / sizeof *partial, L"%ls.%d.partial", wide, attempt);
        file = _wopen(partial, O_WRONLY | O_CREAT | O_EXCL | O_BINARY | O_NOINHERIT,
                      S_IREAD | S_IWRITE);
        error = file < 0 && errno != EEXIST ? errno : 0;
    }
    if (error != 0)
        return error;
    error = lmo_transfer(file, (char *)bytes, size, true);
    if (error == 0 && _commit(file) != 0)
        error = errno;
    if (close(file) != 0 && error == 0)
        error = errno;
    error = error ? error : rename_over(partial, wide);
    if (error != 0)
        DeleteFileW(partial);
    return error;
}
