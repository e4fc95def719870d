onnx_option = get_option('onnx')
protobuf_dep = dependency('libprotobuf-c', required: onnx_option)
# Newer packages of protobuf-c have only this plugin for protoc, and no protoc-c.
protoc_plugin = find_program('protoc-gen-c', required: onnx_option, native: true)
protoc = find_program('protoc-c', 'protoc', required: onnx_option, native: true)
onnx_schema = get_option('onnx_schema')
has_onnx = onnx_option.require(import('fs').is_file(onnx_schema),
  error_message: 'There is no ' + onnx_schema + '; set the option onnx_schema',
).allowed() and protobuf_dep.found() and protoc_plugin.found() and protoc.found()
if not has_onnx
  subdir_done()
endif

flat_schema = custom_target(input: onnx_schema, output: 'onnx.proto',
  command: [python, files('flatten-schema.py'), '@INPUT@', '@OUTPUT@'])

onnx_parser = custom_target(input: flat_schema,
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [protoc, '--proto_path=@OUTDIR@', '--c_out=@OUTDIR@', '@INPUT@'])
nn_sources += onnx_parser
nn_sources += files(
  'gstonnxarithmetic.c',
  'gstonnxconstant.c',
  'gstonnxfile.c',
  'gstonnxgraph.c',
  'gstonnxinfo.c',
  'gstonnxnetwork.c',
  'gstonnxnode.c',
  'gstonnxoperator.c',
  'gstonnxresampling.c',
  'gstonnxsetup.c',
  'gstonnxshape.c',
  'gstonnxsource.c',
)
nn_dependencies += protobuf_dep
