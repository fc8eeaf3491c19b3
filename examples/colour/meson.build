# Without stb (libstb-dev) the example is left out.
stb_dep = dependency('stb', required: false, disabler: true, include_type: 'system')

colour_transfer = executable(
  'colour-transfer',
  'main.c',
  'photo.c',
  dependencies: [lmo_dep, stb_dep, m_dep],
)
