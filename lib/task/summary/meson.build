sources += files('spread.c', 'start.c', 'summary.c')
