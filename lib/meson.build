sources = []
subdir('base')
subdir('linalg')
subdir('particles')
subdir('norm')
subdir('kernel')
subdir('device')
subdir('reduce')
subdir('objective')
subdir('stepper')
subdir('data')
subdir('select')
subdir('task')

private_includes = [public_includes, include_directories('.')]
cc.has_header('Random123/philox.h', required: true)
library_deps = [blas_deps, dependency('threads'), m_dep, cc.find_library('dl', required: false)]

# The library reads neither errno nor the floating-point flags, and keeping them stops loops from
# vectorising. Neither option changes a result.
math_args = ['-fno-math-errno', '-fno-trapping-math']

# Only simd/ gains from -O3, and the other folders need just its loops vectorised. In optimised vector
# loops a debugger can follow little but the lines.
simd_args = [math_args, is_optimised and get_option('debug') ? '-g1' : []]
library_args = [math_args, is_optimised ? '-O2' : []]
if is_optimised and cc.get_id() == 'gcc'
  library_args += ['-ftree-vectorize', '-funswitch-loops', '-fvect-cost-model=dynamic']
endif
# These two checks keep vectors out of registers, which makes the loops several times slower to
# compile and to run. The variants share their source, so one of them has the checks for all.
fewer_checks = []
if get_option('b_sanitize').contains('address')
  fewer_checks = ['-fno-sanitize=pointer-overflow', '-fno-sanitize-address-use-after-scope']
  # GCC 12 aligns the frames of this check to 32 bytes, on which AVX-512's stores fault.
  fewer_checks += cc.get_id() == 'gcc' ? ['--param=asan-use-after-return=0'] : []
endif
# The intrinsics' header is a fifth of the time for simd/. ccache would not keep what is built on a
# precompiled one.
can_precompile = cc.get_id() == 'gcc' and not cc.cmd_array()[0].endswith('ccache')
if get_option('packaging_tests') # abidiff reads the types from debugging information
  library_args += '-g'
endif

subdir('simd')

if system in ['darwin', 'windows']
  exports = custom_target(
    command: [find_program('exports.py'), meson.project_source_root(), '@OUTPUT@'],
    depend_files: 'lmo.map', # which changes with the functions
    install: system == 'windows' and not is_wheel, # MSVC makes its import library from it
    install_dir: get_option('libdir'),
    output: system == 'windows' ? 'lmo.def' : 'lmo.exports',
  )
  version_args = []
  export_args = (system == 'windows' ? '' : '-Wl,-exported_symbols_list,') + exports.full_path()
else
  exports = meson.current_source_dir() / 'lmo.map'
  version_args = f'-Wl,--version-script=@exports@'
  export_args = version_args
endif

lmo = library(
  'lmo',
  sources,
  c_args: library_args,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden',
  include_directories: private_includes,
  install: not is_wheel,
  link_args: export_args,
  link_depends: exports,
  link_whole: simd_variants,
  version: meson.project_version(),
)

lmo_dep = declare_dependency(include_directories: public_includes, link_with: lmo)
meson.override_dependency('lmo', lmo_dep)

mpi_dep = dependency(
  'mpi',
  include_type: 'system',
  language: 'c',
  required: get_option('mpi').disable_auto_if(is_wheel),
)
if mpi_dep.found()
  subdir('mpi')
endif
