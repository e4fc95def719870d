foreach name : ['clcolormap', 'clequalize', 'clhistogram', 'clredact', 'clregions']
  element_names += name
  element_sources += files('gst' + name + '.c')
endforeach
