# The library needs none of this, so without libcsv the program is left out.
csv_dep = cc.find_library('csv', has_headers: 'csv.h', required: false, disabler: true)

# From bytes to a table. The fuzzers build these too.
table_includes = include_directories('.')
table_readers = files(
  'allocate.c',
  'decimal.c',
  'layout.c',
  'line.c',
  'message.c',
  'npy.c',
  'number.c',
  'separator.c',
  'sheet.c',
  'table.c',
  'text_read.c',
  'text_write.c',
)
table_sources = table_readers + files('file.c', 'output.c')
