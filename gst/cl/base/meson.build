cl_sources += files(
  'gstclfilter-negotiation.c',
  'gstclfilter-results.c',
  'gstclfilter-stream.c',
  'gstclfilter.c',
  'gstclmultifilter-inputs.c',
  'gstclmultifilter-pairing.c',
  'gstclmultifilter-seek.c',
  'gstclmultifilter-stall.c',
  'gstclmultifilter-stream.c',
  'gstclmultifilter.c',
  'gstclpusher.c',
  'gstclsettings.c',
  'gstclsidehistory.c',
  'gstclsideimport.c',
  'gstclsidepad.c',
  'gstclworker.c',
)

cl_room_headers = files(
  'gstclfilter.h',
  'gstclmultifilter.h',
)
