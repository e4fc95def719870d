cl_sources += files(
  'gstclallocator.c',
  'gstclbufferpool.c',
  'gstclcopy.c',
  'gstclfence.c',
  'gstclframe.c',
  'gstclimporter.c',
  'gstclmemory.c',
  'gstclqueue.c',
)

cl_room_headers = files(
  'gstclbufferpool.h',
  'gstclframe.h',
  'gstclmemory.h',
  'gstclqueue.h',
)
