cl_sources += files(
  'gstclcontext.c',
  'gstcldeviceinfo.c',
  'gstcldiscovery.c',
  'gstcldriver.c',
  'gstclkernel.c',
  'gstclprogram.c',
  'gstclprogramfile.c',
)

cl_room_headers = files(
  'gstclcontext.h',
  'gstcldeviceinfo.h',
  'gstclkernel.h',
)
