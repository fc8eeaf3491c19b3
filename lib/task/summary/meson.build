sources += files('start.c', 'summary.c')
