sources += files(
  'array.c',
  'checksum.c',
  'context.c',
  'error.c',
  'file.c',
  'handle.c',
  'memory.c',
  'parallel.c',
  'pool.c',
  'team.c',
  'version.c',
  'view.c',
)
