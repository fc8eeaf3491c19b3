foreach name : ['sample', 'diagnostics', 'svgd']
  test(
    name,
    executable(name + '_test', name + '_test.c', dependencies: support_dep),
    timeout: 600,
  )
endforeach
