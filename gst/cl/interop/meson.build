cl_sources += files(
  'gstclinterop.c',
)

cl_room_headers = files(
  'gstclinterop.h',
)
