# These link the library's own objects, so that the linker can come between them and the system's layer.
wrapped = []
foreach name : ['aligned_alloc', 'free', 'realloc', 'start_thread']
  wrapped += '-Wl,--wrap=lmo_' + name
endforeach

foreach name : ['arguments', 'lifetime', 'resources']
  suite = executable(
    name + '_test',
    name + '_test.c',
    'ledger.c',
    dependencies: [support_dep, library_deps],
    link_args: wrapped,
    link_with: simd_variants,
    objects: lmo.extract_all_objects(recursive: false),
  )
  test(name, suite, timeout: 600)
endforeach
