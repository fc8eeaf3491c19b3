sources += files('projection.c')
