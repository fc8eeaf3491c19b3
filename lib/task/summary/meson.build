sources += files('atoms.c', 'parts.c', 'spread.c', 'start.c', 'summary.c', 'worth.c')
