sources += files(
  'arithmetic.c',
  'blas.c',
  'blas_lock.c',
  'cholesky.c',
  'eigen.c',
  'strided.c',
  'svd.c',
)

# Not every system has pkg-config files for these, and some builds of OpenBLAS hold LAPACKE.
blas_deps = []
foreach name : get_option('blas') + ['lapacke']
  if name == 'lapacke' and cc.has_function('LAPACKE_dsyevd_work', dependencies: blas_deps)
    continue
  endif
  found = dependency(name, method: 'pkg-config', include_type: 'system', required: false)
  # An archive must come before those that it needs.
  place = found.found() ? found : cc.find_library(name)
  blas_deps = name == 'lapacke' ? [place] + blas_deps : blas_deps + [place]
endforeach
foreach header : ['cblas.h', 'lapacke.h']
  cc.has_header(header, dependencies: blas_deps, required: true)
endforeach
