sources += files('device.c', 'opencl.c')
