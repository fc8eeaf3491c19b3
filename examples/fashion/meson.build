# The library needs none of this, so without zlib the example is left out.
zlib_dep = dependency('zlib', required: false, disabler: true)
fashion = executable('fashion', 'idx.c', 'main.c', dependencies: [lmo_dep, zlib_dep, m_dep])
