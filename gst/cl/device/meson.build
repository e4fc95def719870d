cl_sources += files(
  'gstclcall.c',
  'gstclcompiler.c',
  'gstclcontext.c',
  'gstcldeviceinfo.c',
  'gstcldiscovery.c',
  'gstclkernel.c',
  'gstclkin.c',
  'gstclopencl.c',
  'gstclpocl.c',
  'gstclpolling.c',
  'gstclprocess.c',
  'gstclprogram.c',
  'gstclprogramfile.c',
  'gstclprogress.c',
  'gstclsharedqueue.c',
  'gstclsource.c',
)

cl_room_headers = files(
  'gstclbuild.h',
  'gstclcontext.h',
  'gstcldeviceinfo.h',
  'gstclkernel.h',
  'gstclopencl.h',
  'gstclsource.h',
)
