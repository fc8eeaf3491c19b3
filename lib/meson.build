# A folder includes only from those before it: base, simd, linalg, particles, norm, kernel,
# objective, stepper.
sources = files(
  'base/array.c',
  'base/checksum.c',
  'base/context.c',
  'base/error.c',
  'base/file.c',
  'base/handle.c',
  'base/memory.c',
  'base/parallel.c',
  'base/pool.c',
  'base/team.c',
  'base/version.c',
  'base/view.c',
  'kernel/cholesky.c',
  'kernel/direct.c',
  'kernel/directions.c',
  'kernel/divided.c',
  'kernel/frame.c',
  'kernel/grid.c',
  'kernel/kernel.c',
  'kernel/lattice.c',
  'kernel/low_rank.c',
  'kernel/median.c',
  'kernel/sliced.c',
  'kernel/spectrum.c',
  'kernel/stencil.c',
  'kernel/sum.c',
  'linalg/arithmetic.c',
  'linalg/eigen.c',
  'linalg/inverse.c',
  'linalg/strided.c',
  'linalg/svd.c',
  'norm/blocks.c',
  'norm/callback.c',
  'norm/decomposition.c',
  'norm/evaluate.c',
  'norm/iteration.c',
  'norm/lines.c',
  'norm/lp.c',
  'norm/matrix.c',
  'norm/norm.c',
  'norm/quintics.c',
  'norm/singular.c',
  'objective/callback.c',
  'objective/discrepancy.c',
  'objective/drmmd.c',
  'objective/drmmd_system.c',
  'objective/gaussian_score.c',
  'objective/gradient_check.c',
  'objective/kde_score.c',
  'objective/layer.c',
  'objective/loss.c',
  'objective/minibatch.c',
  'objective/mmd.c',
  'objective/network.c',
  'objective/objective.c',
  'objective/sum.c',
  'particles/measure.c',
  'particles/particles.c',
  'particles/split.c',
  'stepper/checkpoint.c',
  'stepper/checkpoint_header.c',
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

version_script = meson.current_source_dir() / 'lmo.map'

lmo = library(
  'lmo',
  sources,
  c_args: math_args,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
  include_directories: private_includes,
  install: true,
  link_args: f'-Wl,--version-script=@version_script@',
  link_depends: version_script,
  link_whole: simd_variants,
  version: meson.project_version(),
)

lmo_dep = declare_dependency(include_directories: public_includes, link_with: lmo)
meson.override_dependency('lmo', lmo_dep)

mpi_dep = dependency('mpi', include_type: 'system', language: 'c', required: get_option('mpi'))
if mpi_dep.found()
  subdir('mpi')
endif
