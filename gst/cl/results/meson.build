cl_sources += files(
  'gstclclassmap.c',
  'gstclgeometry.c',
  'gstclmove.c',
  'gstclresult.c',
)
if analytics_dep.found()
  cl_sources += files('gstclanalytics.c')
endif

cl_room_headers = files(
  'gstclclassmap.h',
  'gstclgeometry.h',
  'gstclresult.h',
)
