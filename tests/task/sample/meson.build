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

# In a process of its own, as JAX's threads would disturb the Python suite's tests of forks.
if has_python
  test(
    'numpyro',
    interpreter,
    args: ['-m', 'pytest', '--quiet', '-p', 'no:cacheprovider', files('test_numpyro.py')],
    depends: package,
    env: python_environment,
    suite: 'python',
    timeout: 600,
  )
endif
