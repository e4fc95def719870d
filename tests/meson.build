gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version,
  required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version,
  required: get_option('tests'))
if not gst_check_dep.found() or not gst_app_dep.found()
  subdir_done()
endif

subdir('layer')
subdir('reference')
subdir('support')

test_env = environment({
  'GST_PLUGIN_PATH_1_0': plugin_dir,
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
  'POCL_SIGFPE_HANDLER': '0',
  # Meson's default makes a driver's compiler fill all that it allocates.
  'MALLOC_PERTURB_': '0',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
})

# The interpreter beside GStreamer has the bindings for it. Debian installs its
# other Python modules for that one only, too.
system_python = find_program(
  gst_dep.get_variable('prefix', default_value: '/usr') / 'bin/python3', 'python3')

# Each test runs under this script, which tells Meson of its single checks.
tap = files('support/tap.py')
as_test = {'protocol': 'tap', 'env': test_env, 'depends': [plugin, disguise_library],
  'timeout': 1200}

subdir('check')
subdir('fuzz')
subdir('sanitize')
subdir('bench')
subdir('compare')
subdir('library')
subdir('docs')
