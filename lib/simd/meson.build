simd_sources = files(
  'gather.c',
  'gram.c',
  'herd.c',
  'line.c',
  'lp.c',
  'multiply.c',
  'neurons.c',
  'normal.c',
  'perceptron.c',
  'positive.c',
  'projection.c',
  'rows.c',
  'small.c',
  'spline.c',
  'squares.c',
  'strided.c',
)
# The tile has many forms of its loops, unrolled by hand. At -O3 it takes half as long again to compile,
# and runs no faster.
simd_parts = {'': [simd_sources, []], '_tile': [files('tile.c'), library_args]}

instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mfma', '-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl'],
  }
endif

# GCC spills wide vectors as if Windows' stack were aligned for them.
if system == 'windows' and cc.get_id() == 'gcc'
  simd_args += '-Wa,-muse-unaligned-vector-move'
endif

simd_variants = []
foreach isa, isa_args : instruction_sets
  foreach bits : ['32', '64']
    variant = f'@isa@_f@bits@'
    foreach suffix, part : simd_parts
      simd_variants += static_library(
        variant + suffix,
        part[0],
        c_args: [
          f'-DLMO_BITS=@bits@',
          f'-DLMO_SUFFIX=@variant@',
          '-ffp-contract=fast',
          '-fopenmp-simd',
          cc.get_supported_arguments('-Wno-pass-failed'), # a loop's pragma is only a wish
          isa_args,
          simd_args,
          part[1],
          variant == 'avx2_f32' ? [] : fewer_checks,
        ],
        c_pch: can_precompile and suffix == '' and isa != 'portable' ? 'pch/intrinsics.h' : [],
        gnu_symbol_visibility: 'hidden',
        implicit_include_directories: false,
        include_directories: private_includes,
        pic: true,
      )
    endforeach
  endforeach
endforeach
