#include "format.h"

#include "allocate.h"
#include "message.h"
#include "output.h"

#include <regex.h>
#include <string.h>

#define UNPACK "unpack it, or compress it with gzip"
#define EXPORT "save the table as CSV or .npy"
#define VERTICES "save its points alone, as CSV or .npy"

/* The text formats matter most, since their faces and counts could pass for points. */
static const struct {
    const char *pattern, *name, *advice;
} foreign[] = {
    {"^(\xff\xfe|\xfe\xff)", "UTF-16 text", "save it as \"CSV UTF-8\""},
    {"^PAR1(\x15|$)", "Parquet", EXPORT},
    {"^ARROW1$", "Arrow or Feather", EXPORT},
    {"^\x89HDF", "HDF5", EXPORT},
    {"^MATLAB [0-9.]+ MAT-file", "a MATLAB file", EXPORT},
    {"^SQLite format", "a SQLite database", EXPORT},
    {"^\x80[\2-\5]", "a Python pickle", EXPORT},
    {"^(RD[AX][23]\n|X\n$)", "R data", EXPORT},
    {"^\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", EXPORT},
    {"^PK\3\4", "a ZIP archive, as .npz and .xlsx are", EXPORT},
    {"^BZh[1-9]1AY", "compressed by bzip2", UNPACK},
    {"^\xfd\x37zXZ", "compressed by xz", UNPACK},
    {"^\\(\xb5/\xfd", "compressed by Zstandard", UNPACK},
    {"^(\x89PNG|\xff\xd8\xff|%PDF-)", "a picture or a PDF", EXPORT},
    {"^[[:space:]]*(\\[[[:space:]]*[[{]|\\{[[:space:]]*\"|\\[[-0-9.]+,[^]]*[0-9]\\])", "JSON",
     EXPORT},
    {"^[[:space:]]*<(\\?xml|!DOCTYPE|html|table)", "XML or HTML", EXPORT},
    {"^ply[\r\n]", "a PLY mesh", VERTICES},
    {"^(#[^\n]*\n)*[CN]*OFF( *[\r\n]| [0-9])", "an OFF mesh", VERTICES},
    {"(^|\n)v( +[-+.0-9e]+){3,}\r?\n(v[nt]?|f) ", "an OBJ mesh", VERTICES},
    {"^solid[^\n]*\n *facet", "an STL mesh", VERTICES},
    {"^# vtk DataFile", "a VTK file", VERTICES},
    {"^\\$MeshFormat", "a Gmsh mesh", VERTICES},
    {"^(#[^\n]*\n)*(VERSION [^\n]*\n)?FIELDS [^\n]*\nSIZE ", "a PCD point cloud", VERTICES},
    {"^LASF([^[:print:][:space:]]|$)", "a LAS point cloud", VERTICES},
    {"^%%MatrixMarket", "a Matrix Market file", EXPORT},
};

bool check_not_foreign(const char *start)
{
    static regex_t patterns[COUNT_OF(foreign)];
    static int compiled;
    char head[2048];
    *stpncpy(head, start, sizeof head - 1) = '\0';
    for (int i = 0; i < COUNT_OF(foreign); i++) {
        if (i == compiled &&
            regcomp(&patterns[i], foreign[i].pattern, REG_EXTENDED | REG_NOSUB) != 0)
            return FAIL("out of memory");
        compiled += i == compiled;
        if (regexec(&patterns[i], head, 0, NULL, 0) == 0)
            return FAIL("the file is %s; %s", foreign[i].name, foreign[i].advice);
    }
    return true;
}

bool format_of_name(const char *path, table_format *format)
{
    static const char *const others[] = {
        ".7z",  ".arrow", ".bz2",   ".db",  ".feather", ".gz",      ".h5",  ".hdf5", ".html",
        ".jpg", ".json",  ".jsonl", ".las", ".lz4",     ".mat",     ".nc",  ".npz",  ".obj",
        ".ods", ".off",   ".orc",   ".pcd", ".pdf",     ".parquet", ".pkl", ".ply",  ".pickle",
        ".png", ".pq",    ".pt",    ".rda", ".rdata",   ".rds",     ".stl", ".svg",  ".sqlite",
        ".tar", ".tgz",   ".vtk",   ".xls", ".xlsx",    ".xml",     ".xz",  ".zip",  ".zst"};
    format->is_compressed = has_extension(path, ".gz");
    char *name = or_exit(strndup(path, strlen(path) - (format->is_compressed ? strlen(".gz") : 0)));
    format->separator = ',';
    if (has_extension(name, ".tsv") || has_extension(name, ".tab"))
        format->separator = '\t';
    if (has_extension(name, ".npy"))
        format->separator = '\0';
    const char *other = NULL;
    for (int i = 0; i < COUNT_OF(others); i++)
        other = has_extension(name, others[i]) ? others[i] : other;
    free(name);
    return !other || FAIL("%s: cannot write %s files; end the name in .csv, .tsv or .npy, with .gz "
                          "after that to compress it",
                          path, other);
}
