cl_sources += files(
  'gstclfilter-negotiation.c',
  'gstclfilter-results.c',
  'gstclfilter-stream.c',
  'gstclfilter.c',
  'gstclmultifilter-inputs.c',
  'gstclmultifilter-pairing.c',
  'gstclmultifilter-stall.c',
  'gstclmultifilter-stream.c',
  'gstclmultifilter.c',
  'gstclpusher.c',
  'gstclsettings.c',
  'gstclsidepad.c',
)

cl_room_headers = files(
  'gstclfilter.h',
  'gstclmultifilter.h',
)
