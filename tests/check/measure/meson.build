programs = {}
foreach name : ['colormap', 'equalize', 'histogram', 'redact', 'regions']
  programs += {name: files(name + '.c')}
endforeach
