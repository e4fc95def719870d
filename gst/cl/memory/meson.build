cl_sources += files(
  'gstclallocator.c',
  'gstclbufferpool.c',
  'gstclchannel.c',
  'gstclcopy.c',
  'gstcldmabuf.c',
  'gstclexporter.c',
  'gstclexternal.c',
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
if cuda_dep.found()
  cl_sources += files('gstclcuda.c')
endif

cl_room_headers = files(
  'gstclbufferpool.h',
  'gstclframe.h',
  'gstclmemory.h',
  'gstclqueue.h',
)
