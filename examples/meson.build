executable('denoise', 'denoise.c', dependencies: [gst_dep, gst_video_dep])
