# One call of liblmo.mmd as a C program makes it, for its bits here and its time in the benchmark.
mmd_from_c = executable('mmd_from_c', 'mmd_from_c.c', dependencies: lmo_dep)

if not has_python
  subdir_done()
endif

test(
  'pytest',
  interpreter,
  args: ['-m', 'pytest', '--quiet', '-p', 'no:cacheprovider', meson.current_source_dir()],
  depends: [package, mmd_from_c, lmo_flow, lmo_compare],
  env: python_environment + {'LMO_BUILD': meson.project_build_root()},
  suite: 'python',
  timeout: 600,
)

test(
  'mypy',
  interpreter,
  args: [
    ['-m', 'mypy', '--strict', '--cache-dir', meson.current_build_dir() / 'mypy'],
    ['--config-file', files('mypy.ini')],
    python_path / 'liblmo',
    meson.project_source_root() / 'python/binding',
    files('../../docs/conf.py'),
    meson.project_source_root() / 'docs/gallery/scripts',
    meson.project_source_root() / 'docs/images',
  ],
  depends: package,
  suite: 'python',
  timeout: 600,
)

test(
  'site',
  interpreter,
  args: site_arguments,
  depends: package,
  env: python_environment + {'OMP_NUM_THREADS': '1'}, # OpenMP would spin beside the other tests
  suite: 'python',
  timeout: 600,
)
