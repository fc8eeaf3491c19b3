# The library holds the text of its OpenCL program, which each device's driver compiles.
program = ''
foreach name : ['prelude.cl', '../../simd/profile.h', 'rows.cl', 'wide.cl', 'blocks.cl', 'merge.cl']
  program += import('fs').read(name).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
endforeach
configure_file(output: 'program.h', configuration: {'LMO_DEVICE_PROGRAM': '"' + program + '"'})

sources += files('launch.c', 'method.c', 'sum.c')
