cl_sources += files(
  'gstclcaps.c',
  'gstclframeinfo.c',
  'gstclnumbers.c',
  'gstclsample.c',
  'gstcltensorinfo.c',
  'gstclvideoinfo.c',
)

cl_room_headers = files(
  'gstclcaps.h',
  'gstclframeinfo.h',
  'gstclnumbers.h',
  'gstclsample.h',
)
