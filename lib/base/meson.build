sources += files(
  'array.c',
  'checksum.c',
  'context.c',
  'error.c',
  'file.c',
  'handle.c',
  'jobs.c',
  'memory.c',
  'parallel.c',
  'pool.c',
  'sections.c',
  'sort.c',
  'team.c',
  'user.c',
  'version.c',
  'view.c',
)
sources += system == 'windows' ? files('system_windows.c') : files('quota.c', 'system_posix.c')
