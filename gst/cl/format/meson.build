cl_sources += files(
  'gstclcaps.c',
  'gstclcolorimetry.c',
  'gstcldrm.c',
  'gstclframeinfo.c',
  'gstclnumbers.c',
  'gstclsample.c',
  'gstcltensorinfo.c',
  'gstclvideoinfo.c',
)

cl_room_headers = files(
  'gstclcaps.h',
  'gstclcolorimetry.h',
  'gstclframeinfo.h',
  'gstclnumbers.h',
  'gstclsample.h',
)
