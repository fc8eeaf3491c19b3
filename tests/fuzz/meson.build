# libFuzzer targets, built by clang when asked for: ninja tests/fuzz/fuzz_table. They want the library
# instrumented too: -Dc_args=-fsanitize=fuzzer-no-link,address,undefined
fuzz_args = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
if cc.get_id() == 'clang'
  foreach name : ['checkpoint', 'map', 'model', 'resume', 'table', 'tasks']
    executable(
      'fuzz_' + name,
      name + '.c',
      'fuzz.c',
      name == 'table' ? tools_sources : [],
      build_by_default: false,
      c_args: fuzz_args,
      dependencies: [library_deps, name == 'table' ? tools_libraries : []],
      include_directories: [private_includes, name == 'table' ? tools_includes : []],
      link_args: fuzz_args,
      link_with: simd_variants,
      objects: lmo.extract_all_objects(recursive: false),
    )
  endforeach
endif
