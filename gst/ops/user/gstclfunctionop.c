/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfunctionop.h"

#include "gstclusersource.h"

#include "kernels/user/frame.cl.h"
#include "kernels/user/function.cl.h"

#define GPU_GROUP 128

/* gstcl_Place in kernels/user/frame.cl. */
typedef struct {
  cl_int offsets[GST_CL_MAX_COMPONENTS];
  cl_int strides[GST_CL_MAX_COMPONENTS];
  cl_int width;
  cl_int height;
  cl_int components;
  cl_int batch;
  cl_float scale;
  cl_float zero_point;
} Place;

struct _GstCLFunction {
  GstCLKernel *kernel;
  guint n_inputs;
  gboolean gpu;
};

/* Appends the initializer of a gstcl_Format. */
static void
add_format (GString *source, const GstCLFrameInfo *info)
{
  gboolean is_tensor = info->kind == GST_CL_TENSOR;

  g_string_append_printf (source, "{ %s, %u, %d, %d",
      !is_tensor                        ? "gstcl_VIDEO"
          : info->layout == GST_CL_NHWC ? "gstcl_NHWC"
                                        : "gstcl_NCHW",
      info->sample.size, info->alpha, info->is_yuv);
  for (guint c = 0; !is_tensor && c < info->n_components; c++) {
    const GstCLComponentInfo *component = &info->components[c];

    g_string_append_printf (source, ", { %u, %u, %u }", component->step,
        component->w_sub, component->h_sub);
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

/* All that precedes the user's text, whose macros then cannot disturb it. */
static gchar *
write_prelude (const GstCLFrameInfo *inputs, guint n_inputs)
{
  GString *source = g_string_new (NULL);

  for (guint i = 0; i < n_inputs; i++) {
    g_autofree gchar *prefix = g_strdup_printf ("gstcl_in%u", i);

    gst_cl_source_add_sample (source, prefix, &inputs[i].sample, 1, FALSE);
    g_string_append_printf (source, "#define %s_FORMAT ", prefix);
    add_format (source, &inputs[i]);
    g_string_append_printf (source, "\n#define %s_COMPONENTS %u\n", prefix,
        inputs[i].kind == GST_CL_TENSOR ? 0 : inputs[i].n_components);
    g_string_append_printf (source, "#define %s_MAX %" G_GUINT64_FORMAT ".0f\n",
        prefix,
        inputs[i].sample.is_float ? 1
                                  : gst_cl_sample_get_max (&inputs[i].sample));
  }
  gst_cl_source_define (source, "gstcl_UNUSED", find_unused (inputs));
  g_string_append (source, "#define gstcl_EACH_INPUT(X)");
  for (guint i = 0; i < n_inputs; i++)
    g_string_append_printf (source, " X (%u)", i);
  g_string_append_printf (source, "\n%s", frame_cl);
  return g_string_free (source, FALSE);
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

/* With one space between tokens, and no comments. */
static gchar *
normalize (const gchar *text)
{
  g_auto (GStrv) tokens = gst_cl_user_source_split (text, FALSE);

  return g_strjoinv (" ", tokens);
}

/* Some drivers notice a missing body only after the build, and blame
 * themselves. */
static gboolean
is_only_declared (const gchar *text, const gchar *name)
{
  g_autofree gchar *joined = normalize (text);
  g_autofree gchar *word = g_strdup_printf ("\\b%s\\b", name);
  g_auto (GStrv) parts = g_regex_split_simple (word, joined, G_REGEX_RAW, 0);

  return g_strv_length (parts) == 2 &&
      g_regex_match_simple ("^ \\([^()]*\\) ;", parts[1], G_REGEX_RAW, 0);
}

/* The name of the only function that seems to have the signature. */
static gchar *
find_only_function (const gchar *text, guint n_inputs)
{
  g_autofree gchar *joined = normalize (text);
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
      "%s%s%s\n\ngstcl_CALL (%s)\n", prelude, function_cl, text, name);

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
    guint n_inputs, GError **error)
{
  if (name && !is_identifier (name)) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The kernel-name \"%s\" is not the name of a C function.", name);
    return NULL;
  }

  g_autofree gchar *prelude = write_prelude (inputs, n_inputs);
  g_autofree gchar *chosen =
      name ? g_strdup (name) : find_only_function (text, n_inputs);
  g_autoptr (GError) failure = NULL;
  GstCLKernel *kernel = chosen && !is_only_declared (text, chosen)
      ? build (context, prelude, text, chosen, &failure)
      : NULL;

  if (kernel) {
    GstCLFunction function = { kernel, n_inputs,
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE) };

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
        "linked input, and no __kernel. %s%s",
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
  g_free (function);
}

/* Fills in @place, and the arguments that gstcl_PARAMETERS declares. */
static GstCLArg *
add_frame (
    GstCLArg *arg, const GstCLFrame *frame, GstMapFlags access, Place *place)
{
  const GstCLFrameInfo *info = frame->info;
  cl_float2 quantization = gst_cl_sample_get_quantization (&info->sample);

  *place = (Place){ .width = (cl_int) info->width,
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

    place->offsets[c] = plane.offset;
    place->strides[c] = plane.stride;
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
  Place places[GST_CL_FUNCTION_MAX_INPUTS + 1];
  GstCLArg args[G_N_ELEMENTS (places) * (GST_CL_MAX_COMPONENTS + 1) + 1] = {
    GST_CL_ARG_VALUE (*p)
  };
  GstCLArg *end = add_frame (args + 1, out, GST_MAP_WRITE, places);
  const GstCLFrameInfo *info = out->info;
  GstCLRange range = { { (gsize) info->height * info->batch } };

  for (guint i = 0; i < function->n_inputs; i++)
    end = add_frame (end, &inputs[i], GST_MAP_READ, &places[i + 1]);
  if (function->gpu) {
    range.items[0] *= info->width;
    range.group[0] =
        MIN (GPU_GROUP, gst_cl_kernel_get_max_group_size (function->kernel));
  }
  return gst_cl_queue_launch (
      queue, function->kernel, &range, args, (guint) (end - args), error);
}
