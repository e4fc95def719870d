programs = {
  'cltidl': files('cltidl.c'),
  'cltidl-overlap': files('cltidl-overlap.c'),
  'labels': files('labels.c'),
  'network': files('network.c'),
  'tidlbytes': files('tidlbytes.c'),
  'tidldevices': files('tidldevices.c'),
  'tidlfiles': files('tidlfiles.c'),
  'tidlkernels': files('tidlkernels.c'),
  'tidllayers': files('tidllayers.c'),
  'tidlmedia': files('tidlmedia.c'),
  'tidlmodels': files('tidlmodels.c'),
  'tidlvideo': files('tidlvideo.c'),
}
