# libFuzzer targets, built by clang when asked for: ninja tests/fuzz/fuzz_table.
fuzz_args = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
if cc.get_id() == 'clang'
  executable(
    'fuzz_table',
    'table.c',
    tools_sources,
    build_by_default: false,
    c_args: fuzz_args,
    dependencies: tools_libraries,
    include_directories: tools_includes,
    link_args: fuzz_args,
  )

  # This one wants the library instrumented too: -Dc_args=-fsanitize=fuzzer-no-link,address,undefined
  executable(
    'fuzz_checkpoint',
    'checkpoint.c',
    build_by_default: false,
    c_args: fuzz_args,
    dependencies: library_deps,
    include_directories: private_includes,
    link_args: fuzz_args,
    link_with: simd_variants,
    objects: lmo.extract_all_objects(recursive: false),
  )
endif
