foreach name : ['sample', 'modes', 'strays', 'diagnostics', 'svgd']
  test(
    name,
    executable(
      name + '_test',
      name + '_test.c',
      'laws.c',
      dependencies: name == 'strays' ? internal_dep : support_dep,
    ),
    timeout: 600,
  )
endforeach
