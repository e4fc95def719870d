ops_sources += files('gstclreadback.c')
