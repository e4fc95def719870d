cl_sources += files(
  'gstclcaps.c',
  'gstclframeinfo.c',
  'gstclsample.c',
  'gstcltensorinfo.c',
  'gstclvideoinfo.c',
)

cl_room_headers = files(
  'gstclcaps.h',
  'gstclframeinfo.h',
  'gstclsample.h',
)
