cl_sources += files(
  'gstclfilter-negotiation.c',
  'gstclfilter-results.c',
  'gstclfilter-stream.c',
  'gstclfilter.c',
  'gstclmultifilter-history.c',
  'gstclmultifilter-import.c',
  'gstclmultifilter-inputs.c',
  'gstclmultifilter-pairing.c',
  'gstclmultifilter-seek.c',
  'gstclmultifilter-side.c',
  'gstclmultifilter-stall.c',
  'gstclmultifilter-stream.c',
  'gstclmultifilter.c',
  'gstclposter.c',
  'gstclpusher.c',
  'gstclsettings.c',
  'gstclupstream.c',
  'gstclworker.c',
)

cl_room_headers = files(
  'gstclfilter.h',
  'gstclmultifilter.h',
)
