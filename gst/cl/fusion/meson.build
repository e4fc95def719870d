cl_sources += files(
  'gstclcarrier.c',
  'gstclchain.c',
  'gstclfuser.c',
  'gstclstep.c',
)

cl_room_headers = files(
  'gstclcarrier.h',
  'gstclstep.h',
)
