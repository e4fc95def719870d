fuzz_library = static_library('fuzz',
  files(
    'caps.c',
    'fuzz.c',
    'lists.c',
    'models.c',
    'network-reference.c',
    'network-seeds.c',
    'network.c',
    'program.c',
    'texts.c',
    # The library does not export this.
    source_root / 'gst/cl/device/gstclprogramfile.c',
  ),
  has_onnx ? files('onnx.c') : [],
  dependencies: [tidl_support_dep, ops_dep])

fuzz_dep = declare_dependency(link_with: fuzz_library,
  dependencies: [tidl_support_dep, ops_dep])

test('fuzz', python,
  args: [tap, executable('test-fuzz', 'seeded.c', dependencies: fuzz_dep)],
  kwargs: as_test)

# tests/fuzz/run builds this with clang.
if cc.get_id() == 'clang'
  executable('fuzzer', 'libfuzzer.c',
    dependencies: fuzz_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endif
