# A folder includes only from those before it: base, simd, linalg, particles, norm, kernel,
# objective, stepper.
sources = files(
  'base/array.c',
  'base/context.c',
  'base/error.c',
  'base/handle.c',
  'base/memory.c',
  'base/parallel.c',
  'base/pool.c',
  'base/version.c',
  'base/view.c',
  'kernel/direct.c',
  'kernel/kernel.c',
  'kernel/median.c',
  'kernel/spectrum.c',
  'kernel/sum.c',
  'linalg/arithmetic.c',
  'linalg/eigen.c',
  'norm/lp.c',
  'norm/norm.c',
  'objective/discrepancy.c',
  'objective/drmmd.c',
  'objective/mmd.c',
  'objective/objective.c',
  'particles/measure.c',
  'particles/particles.c',
  'stepper/course.c',
  'stepper/direction.c',
  'stepper/monitor.c',
  'stepper/move.c',
  'stepper/plan.c',
  'stepper/run.c',
  'stepper/stepper.c',
)

private_includes = [public_includes, include_directories('.')]
cc.has_header('Random123/philox.h', required: true)
library_deps = [dependency('lapacke'), dependency('openblas'), dependency('threads'), m_dep]

# The library reads neither errno nor the floating-point flags, and keeping them stops loops from
# vectorising. Neither option changes a result.
math_args = ['-fno-math-errno', '-fno-trapping-math']

subdir('simd')

lmo = library(
  'lmo',
  sources,
  c_args: math_args,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
  include_directories: private_includes,
  install: true,
  link_whole: simd_variants,
  version: meson.project_version(),
)

lmo_dep = declare_dependency(include_directories: public_includes, link_with: lmo)
meson.override_dependency('lmo', lmo_dep)
