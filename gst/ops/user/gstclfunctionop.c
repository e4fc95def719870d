/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfunctionop.h"

#include "gstclusersource.h"

#include <gst/common/gstclarithmetic.h>

#include "kernels/user/abi.h"
#include "kernels/user/frame.cl.h"
#include "kernels/user/function-cpu.cl.h"
#include "kernels/user/function-gpu.cl.h"
#include "kernels/user/function.cl.h"

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

/* The components that a CPU keeps lines of, at 39 KB of its stack each. */
#define CPU_MOST_RINGS 8
#define GPU_GROUP 128
/* An item at an edge slows its whole warp, so a group spans at most these
 * samples. */
#define GPU_GROUP_SAMPLES 64
#define GPU_GROUP_WIDTH 32

struct _GstCLFunction {
  GstCLContext *context;
  GstCLKernel *kernel;
  GstMemory *parameters;
  guint n_inputs;
  gboolean gpu;
  /* The samples of a work-item on a GPU. */
  guint across;
  guint down;
};

static guint
find_sites (const GstCLFrameInfo *info)
{
  guint sites = 0;

  for (guint i = 0; info->kind == GST_CL_BAYER && i < 4; i++)
    sites |= (info->format[i] == 'r'          ? 1
                     : info->format[i] == 'g' ? 2
                                              : 3)
        << 2 * i;
  return sites;
}

/* Appends the initializer of a gstcl_Format. */
static void
add_format (GString *source, const GstCLFrameInfo *info)
{
  gboolean is_tensor = info->kind == GST_CL_TENSOR;

  g_string_append_printf (source, "{ %s, %u, %d, %d, %u",
      !is_tensor                        ? "gstcl_VIDEO"
          : info->layout == GST_CL_NHWC ? "gstcl_NHWC"
                                        : "gstcl_NCHW",
      info->sample.size, info->alpha, info->is_yuv, find_sites (info));
  for (guint c = 0; c < MIN (info->n_components, GST_CL_MAX_COMPONENTS); c++) {
    const GstCLComponentInfo *component = &info->components[c];
    guint lead = 0;

    if (is_tensor) {
      g_string_append_printf (
          source, ", { %u }", info->layout == GST_CL_NHWC ? 0 : c);
      continue;
    }
    while (info->components[lead].plane != component->plane)
      lead++;
    g_string_append_printf (source, ", { %u, %d, %u, %u, %u }", lead,
        (gint) component->first - (gint) info->components[lead].first,
        component->step, component->w_sub, component->h_sub);
  }
  g_string_append (source, " }");
}

/* Samples from component 0 to the unused one of a format such as xRGB, or 0. */
static gint
find_unused (const GstCLFrameInfo *info)
{
  for (guint i = 0; info->kind == GST_CL_VIDEO && i < info->planes[0].period;
       i++) {
    if (info->planes[0].slots[i] == GST_CL_NO_COMPONENT)
      return (gint) i - (gint) info->components[0].first;
  }
  return 0;
}

static void
add_stream (GString *source, const gchar *prefix, const GstCLFrameInfo *info)
{
  gst_cl_source_add_sample (source, prefix, &info->sample, 1, FALSE);
  g_string_append_printf (source, "#define %s_FORMAT ", prefix);
  add_format (source, info);
  /* With 0, the kernel takes the number from its arguments. */
  g_string_append_printf (source, "\n#define %s_COMPONENTS %u\n", prefix,
      info->n_components > GST_CL_MAX_COMPONENTS ? 0 : info->n_components);
  g_string_append_printf (source, "#define %s_MAX %" G_GUINT64_FORMAT ".0f\n",
      prefix,
      info->sample.is_float ? 1 : gst_cl_sample_get_max (&info->sample));
}

/* Returns all that precedes the user's text, whose macros then cannot disturb
 * it. */
static gchar *
write_prelude (const GstCLFunction *function, const GstCLFrameInfo *inputs,
    const GstCLFrameInfo *out)
{
  GString *source = g_string_new (NULL);

  for (guint i = 0, rings = 0; i < function->n_inputs; i++) {
    g_autofree gchar *prefix = g_strdup_printf ("gstcl_in%u", i);
    guint count = inputs[i].n_components;

    /* A picture of another size is not read around the output's sample. */
    if (inputs[i].width != out->width || inputs[i].height != out->height ||
        count > MIN (GST_CL_MAX_COMPONENTS, CPU_MOST_RINGS - rings))
      count = 0;
    rings += count;
    add_stream (source, prefix, &inputs[i]);
    g_string_append_printf (source, "#define %s_LINES %u\n", prefix, count);
  }
  add_stream (source, "gstcl_out", out);
  gst_cl_source_define (source, "gstcl_UNUSED", find_unused (out));
  gst_cl_source_define (
      source, "gstcl_KEEPS_FORMAT", gst_cl_frame_info_is_equal (inputs, out));
  gst_cl_source_define (source, "gstcl_ACROSS", function->across);
  gst_cl_source_define (source, "gstcl_DOWN", function->down);
  g_string_append (source, "#define gstcl_EACH_INPUT(X)");
  for (guint i = 0; i < function->n_inputs; i++)
    g_string_append_printf (source, " X (%u)", i);
  g_string_append_printf (source, "\n%s", frame_cl);
  return g_string_free (source, FALSE);
}

/* A GPU's kernel holds the function once for each sample of a block, and so for
 * at most 16. Small samples that adjoin come four across. Other samples come in
 * a column, so that neighbouring items load neighbouring words. */
static void
choose_block (GstCLFunction *function, const GstCLFrameInfo *out)
{
  gboolean is_planar = TRUE;

  for (guint p = 0; p < out->n_planes; p++)
    is_planar &= out->planes[p].period == 1;
  function->across = is_planar && out->sample.size < 4 ? 4 : 1;
  function->down = (out->n_components == 1 ? 8 : 4) / function->across;
}

static gchar *
describe_signature (const gchar *name, guint n_inputs)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "float %s (Frame in", name ? name : "NAME");
  for (guint i = 1; i < n_inputs; i++)
    g_string_append_printf (text, ", Frame side%u", i);
  g_string_append (text, ", int x, int y, int c, float4 p)");
  return g_string_free (text, FALSE);
}

/* Some drivers notice a missing body only after the build, and blame
 * themselves. */
static gboolean
is_only_declared (const gchar *text, const gchar *name)
{
  g_autofree gchar *joined = gst_cl_user_source_normalize (text);
  g_autofree gchar *word = g_strdup_printf ("\\b%s\\b", name);
  g_auto (GStrv) parts = g_regex_split_simple (word, joined, G_REGEX_RAW, 0);

  return g_strv_length (parts) == 2 &&
      g_regex_match_simple ("^ \\([^()]*\\) ;", parts[1], G_REGEX_RAW, 0);
}

/* The name of the only function that seems to have the signature. */
static gchar *
find_only_function (const gchar *text, guint n_inputs)
{
  g_autofree gchar *joined = gst_cl_user_source_normalize (text);
  g_autofree gchar *pattern =
      g_strdup_printf ("\\bfloat (\\w+) \\( ((const )?Frame \\w+ , ){%u}"
                       "((const )?int \\w+ , ){3}(const )?float4 \\w+ \\) \\{",
          n_inputs);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (regex, joined, 0, &match))
    return NULL;

  g_autofree gchar *name = g_match_info_fetch (match, 1);
  return g_match_info_next (match, NULL) ? NULL : g_steal_pointer (&name);
}

/* The call fails to compile if there is no such function, and the declaration
 * if it has other types. Neither needs the driver to describe arguments. */
static GstCLKernel *
build (GstCLContext *context, const gchar *prelude, const gchar *text,
    const gchar *name, GError **error)
{
  g_autofree gchar *source = g_strdup_printf (
      "%s#define gstcl_UNROLLS %d\n%s%s%s\n\ngstcl_CALL (%s)\n", prelude,
      gst_cl_user_source_has_only_short_loops (text), function_cl,
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE)
          ? function_gpu_cl
          : function_cpu_cl,
      text, name);

  return gst_cl_kernel_new (context, source, "gstcl_function", error);
}

static gboolean
is_identifier (const gchar *name)
{
  return g_regex_match_simple (
      "^[A-Za-z_][A-Za-z0-9_]*\\z", name, G_REGEX_RAW, 0);
}

GstCLFunction *
gst_cl_function_new (GstCLContext *context, const gchar *text,
    const gchar *file_name, const gchar *name, const GstCLFrameInfo *inputs,
    guint n_inputs, const GstCLFrameInfo *out, GError **error)
{
  if (name && !is_identifier (name)) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The kernel-name \"%s\" is not the name of a C function.", name);
    return NULL;
  }

  GstCLFunction function = { context, .n_inputs = n_inputs,
    .gpu = gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE) };
  choose_block (&function, out);

  g_autofree gchar *prelude = write_prelude (&function, inputs, out);
  g_autofree gchar *chosen =
      name ? g_strdup (name) : find_only_function (text, n_inputs);
  g_autoptr (GError) failure = NULL;
  GstCLKernel *kernel = chosen && !is_only_declared (text, chosen)
      ? build (context, prelude, text, chosen, &failure)
      : NULL;

  if (kernel) {
    GST_DEBUG ("Running the function %s in %s", chosen,
        function.gpu ? "blocks" : "tiles");
    function.kernel = kernel;
    return g_memdup2 (&function, sizeof function);
  }

  /* If the text compiles by itself, then the call is what failed. */
  if (failure && !g_error_matches (failure, GST_CL_ERROR, GST_CL_ERROR_BUILD)) {
    g_propagate_error (error, g_steal_pointer (&failure));
  } else if (gst_cl_user_source_check (
                 context, prelude, text, "", file_name, error)) {
    g_autofree gchar *signature = describe_signature (chosen, n_inputs);

    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "%s must define %s with the signature \"%s\": one Frame for each "
        "linked input. A __kernel must take images, as in FFmpeg. %s%s",
        file_name, chosen ? "a function" : "exactly one function", signature,
        failure      ? "Of the call to it, the compiler said:\n"
            : chosen ? "It only declares it."
                     : "If it has several, set \"kernel-name\" to one of them.",
        failure ? gst_cl_user_source_get_log (failure) : "");
  }
  return NULL;
}

void
gst_cl_function_free (GstCLFunction *function)
{
  gst_cl_kernel_free (function->kernel);
  g_clear_pointer (&function->parameters, gst_memory_unref);
  g_free (function);
}

gboolean
gst_cl_function_set_parameters (
    GstCLFunction *function, const gdouble *values, guint count, GError **error)
{
  gstcl_Parameters parameters = { (gint) count };

  if (count > gstcl_MAX_PARAMETERS) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "\"parameters\" has %u numbers, and the limit is %d. Give a larger "
        "table as a tensor on a side input.",
        count, gstcl_MAX_PARAMETERS);
  }
  for (guint i = 0; i < count; i++)
    parameters.values[i] = (gfloat) values[i];

  /* Frames that are still queued keep the memory that they were given. */
  g_clear_pointer (&function->parameters, gst_memory_unref);
  function->parameters = gst_cl_memory_new (
      function->context, sizeof parameters, &parameters, error);
  return function->parameters != NULL;
}

/* Fills in @place, and the arguments that gstcl_PARAMETERS declares. */
static GstCLArg *
add_frame (GstCLArg *arg, const GstCLFrame *frame, GstMapFlags access,
    gstcl_Place *place)
{
  const GstCLFrameInfo *info = frame->info;
  cl_float2 quantization = gst_cl_sample_get_quantization (&info->sample);
  gint *offsets[] = { &place->offset0, &place->offset1, &place->offset2,
    &place->offset3 };
  gint *strides[] = { &place->stride0, &place->stride1, &place->stride2,
    &place->stride3 };

  *place = (gstcl_Place){ .width = (cl_int) info->width,
    .height = (cl_int) info->height,
    .components = (cl_int) info->n_components,
    .batch = (cl_int) info->batch,
    .scale = quantization.s[0],
    .zero_point = quantization.s[1] };
  for (guint c = 0; c < GST_CL_MAX_COMPONENTS; c++) {
    cl_int4 layout;
    GstCLPlane plane = info->kind == GST_CL_TENSOR
        ? frame->planes[0]
        : gst_cl_frame_get_component (
              frame, MIN (c, info->n_components - 1), &layout);

    *offsets[c] = plane.offset;
    *strides[c] = plane.stride;
    *arg++ = (GstCLArg){ plane.memory, access };
  }
  *arg++ = (GstCLArg) GST_CL_ARG_VALUE (*place);
  return arg;
}

gboolean
gst_cl_function_run (GstCLFunction *function, GstCLQueue *queue,
    const GstCLFrame *inputs, const GstCLFrame *out, const cl_float4 *p,
    GError **error)
{
  gstcl_Place places[GST_CL_FUNCTION_MAX_INPUTS + 1];
  GstCLArg args[G_N_ELEMENTS (places) * (GST_CL_MAX_COMPONENTS + 1) + 2] = {
    GST_CL_ARG_VALUE (*p), GST_CL_ARG_IN (function->parameters)
  };
  GstCLArg *end = add_frame (args + 2, out, GST_MAP_WRITE, places);
  const GstCLFrameInfo *info = out->info;
  GstCLRange range = { { GST_CL_DIVIDE_UP (info->width, gstcl_TILE_WIDTH),
      GST_CL_DIVIDE_UP (info->height, gstcl_TILE_HEIGHT), info->batch } };

  for (guint i = 0; i < function->n_inputs; i++)
    end = add_frame (end, &inputs[i], GST_MAP_READ, &places[i + 1]);
  if (function->gpu) {
    gsize most =
        MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (function->kernel));

    range.items[0] = GST_CL_DIVIDE_UP (info->width, function->across);
    range.items[1] = GST_CL_DIVIDE_UP (info->height, function->down);
    range.group[0] =
        MIN (MIN (GPU_GROUP_WIDTH, GPU_GROUP_SAMPLES / function->across), most);
    range.group[1] = most / range.group[0];
  }
  return gst_cl_queue_launch (
      queue, function->kernel, &range, args, (guint) (end - args), error);
}
