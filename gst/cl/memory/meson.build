cl_sources += files(
  'gstclallocator.c',
  'gstclbufferpool.c',
  'gstclchannel.c',
  'gstclcopy.c',
  'gstclfence.c',
  'gstclframe.c',
  'gstclhostblock.c',
  'gstclimporter.c',
  'gstclmemory.c',
  'gstclqueue.c',
  'gstcltransfer.c',
  'gstcltrials.c',
  'gstclwrap.c',
)

cl_room_headers = files(
  'gstclbufferpool.h',
  'gstclframe.h',
  'gstclmemory.h',
  'gstclqueue.h',
)
