/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLFilter's caps and pools. */
#include "gstclfilter-private.h"

#include <gst/cl/memory/gstclbufferpool-private.h>
#include <gst/cl/format/gstclcaps.h>
#include <gst/cl/format/gstcldrm-private.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/format/gstclframeinfo-private.h>
#include <gst/cl/memory/gstclmemory.h>

/* The memory tag makes an element that copies frames drop the hint. */
static GType
register_hint (gsize *type, const gchar *name)
{
  static const gchar *tags[] = { GST_META_TAG_MEMORY_STR, NULL };

  if (g_once_init_enter (type))
    g_once_init_leave (type, gst_meta_api_type_register (name, tags));
  return *type;
}

GType
gst_cl_device_consumer_api (void)
{
  static gsize type;

  return register_hint (&type, "GstCLDeviceConsumerAPI");
}

GType
gst_cl_fusing_consumer_api (void)
{
  static gsize type;

  return register_hint (&type, "GstCLFusingConsumerAPI");
}

static GstStructure *
open_video (const GstStructure *fields, GstCLDerives derives)
{
  GstStructure *open = gst_structure_copy (fields);

  if (derives & GST_CL_DERIVES_SIZE) {
    gst_structure_set (open, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT, "height",
        GST_TYPE_INT_RANGE, 1, G_MAXINT, NULL);
  }
  if (derives & GST_CL_DERIVES_FORMAT)
    gst_structure_remove_fields (
        open, "format", "colorimetry", "chroma-site", NULL);
  return open;
}

/* Adds the kinds of stream that @fields is not. Video and Bayer share sizes. */
static GstCaps *
add_other_kinds (
    GstCaps *caps, const GstStructure *fields, GstCLDerives derives)
{
  static const gchar *const media_types[] = { "video/x-raw", "video/x-bayer" };
  static const gchar *const shared[] = { "framerate", "width", "height" };
  guint n_shared = derives & GST_CL_DERIVES_SIZE ? 1 : G_N_ELEMENTS (shared);

  for (guint i = 0; i < G_N_ELEMENTS (media_types); i++) {
    if (gst_structure_has_name (fields, media_types[i]))
      continue;

    GstStructure *other = gst_structure_new_empty (media_types[i]);
    for (guint f = 0; f < n_shared; f++) {
      if (gst_structure_has_field (fields, shared[f]))
        gst_structure_set_value (
            other, shared[f], gst_structure_get_value (fields, shared[f]));
    }
    gst_caps_append_structure (caps, other);
  }
  return gst_cl_caps_add_any_tensor (caps, fields);
}

static GstCaps *
transform_as_derived (
    GstCLFilter *self, GstPadDirection direction, GstCaps *caps)
{
  GstCLDerives derives = GST_CL_FILTER_GET_CLASS (self)->derives;
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);

    if (!gst_cl_is_tensor_structure (fields)) {
      gst_caps_append_structure (result, open_video (fields, derives));
    } else {
      /* Downstream's tensor is passed up as a wish. The other way, the output
       * is written afresh when it is fixated. */
      if (direction == GST_PAD_SRC)
        gst_caps_append_structure (result, gst_structure_copy (fields));
      result = gst_cl_caps_add_any_tensor (result, fields);
    }
    if (derives & GST_CL_DERIVES_FORMAT)
      result = add_other_kinds (result, fields, derives);
  }
  if (!(derives & GST_CL_DERIVES_FORMAT))
    return result;

  g_autoptr (GstCaps) open = result;
  g_autoptr (GstCaps) known = gst_cl_caps_new (GST_CL_ANY_KIND);
  return gst_caps_intersect_full (open, known, GST_CAPS_INTERSECT_FIRST);
}

static GstCaps *
transform_caps (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *filter)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  g_autoptr (GstCaps) formats = gst_cl_caps_without_features (caps);
  g_autoptr (GstCaps) others =
      GST_CL_FILTER_GET_CLASS (self)->transform_formats (
          self, direction, formats);
  g_autoptr (GstCaps) result = gst_cl_caps_for_pad (
      others, direction == GST_PAD_SRC ? GST_PAD_SINK : GST_PAD_SRC);

  return filter
      ? gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST)
      : g_steal_pointer (&result);
}

GstCLFrameInfo
gst_cl_filter_derive_output (GstCLFilter *self, const GstCLFrameInfo *in)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  GstCLFrameInfo out = *in;

  if (klass->derive_output)
    klass->derive_output (self, &out);
  return out;
}

static GstCaps *
fixate_as_derived (
    GstCLFilter *self, const GstCLFrameInfo *in, GstCaps *candidates)
{
  if (in->kind != GST_CL_TENSOR && !GST_CL_FILTER_GET_CLASS (self)->derives)
    return gst_caps_fixate (candidates);

  GstCLFrameInfo wanted = gst_cl_filter_derive_output (self, in);
  if (wanted.kind != GST_CL_TENSOR)
    return gst_cl_caps_fixate_video (candidates, &wanted);

  g_autoptr (GstCaps) exact = gst_cl_caps_new_tensor (&wanted);

  /* What downstream takes in our own spelling comes first. */
  GstCaps *ordered = gst_caps_intersect (candidates, exact);
  g_autoptr (GstCaps) tensors = gst_cl_caps_new (GST_CL_TENSOR);
  gst_caps_append (ordered,
      gst_caps_intersect_full (candidates, tensors, GST_CAPS_INTERSECT_FIRST));
  gst_caps_append (ordered, candidates);
  return gst_cl_is_tensor_structure (gst_caps_get_structure (ordered, 0))
      ? gst_cl_caps_fixate_tensor (ordered, &wanted)
      : gst_caps_fixate (ordered);
}

static gboolean
peer_names_opencl_memory (GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (pad, NULL);

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstCapsFeatures *features = gst_caps_get_features (caps, i);

    if (!gst_caps_features_is_any (features) &&
        gst_caps_features_contains (features, GST_CAPS_FEATURE_MEMORY_OPENCL))
      return TRUE;
  }
  return FALSE;
}

static gboolean leads_to_stock_filter (GstPad *src);

static gint
compare_to_stock_filter (gconstpointer item, gconstpointer unused)
{
  return leads_to_stock_filter (g_value_get_object (item)) ? 0 : 1;
}

/* Whether the next element but for queues, tees and the like claims to take any
 * memory. It passes on the caps of our next element, but may refuse to work on
 * frames with the feature, as videocrop does. */
static gboolean
leads_to_stock_filter (GstPad *src)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (src);
  g_autoptr (GstObject) parent = peer ? gst_pad_get_parent (peer) : NULL;

  if (!parent || GST_IS_CL_FILTER (parent))
    return FALSE;

  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (peer);
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (gst_caps_features_is_any (gst_caps_get_features (caps, i)))
      return TRUE;
  }

  GstIterator *links = gst_caps_is_any (caps) || GST_IS_PROXY_PAD (peer)
      ? gst_pad_iterate_internal_links (peer)
      : NULL;
  g_auto (GValue) link = G_VALUE_INIT;
  gboolean found = links &&
      gst_iterator_find_custom (links, compare_to_stock_filter, &link, NULL);
  g_clear_pointer (&links, gst_iterator_free);
  return found;
}

/* The fixed @format in one memory, as @allowed takes it; or NULL. */
static GstCaps *
choose_features (const GstCaps *format, gboolean opencl, const GstCaps *allowed)
{
  g_autoptr (GstCaps) forms = gst_cl_caps_in_memory (format, opencl);

  for (guint i = 0; i < gst_caps_get_size (forms); i++) {
    g_autoptr (GstCaps) form = gst_caps_copy_nth (forms, i);

    if (gst_structure_is_equal (gst_caps_get_structure (form, 0),
            gst_caps_get_structure (format, 0)) &&
        gst_caps_can_intersect (form, allowed))
      return g_steal_pointer (&form);
  }
  return NULL;
}

/* Takes @caps. A DMABuf costs a copy and needs downstream's pool, so it is left
 * out unless nothing else is allowed. */
static GstCaps *
avoid_dmabuf (GstCaps *caps)
{
  g_autoptr (GstCaps) all = caps;
  g_autoptr (GstCaps) others = gst_caps_copy (all);

  for (guint i = gst_caps_get_size (others); i-- > 0;) {
    if (gst_cl_is_drm_structure (gst_caps_get_structure (others, i)))
      gst_caps_remove_structure (others, i);
  }
  return gst_caps_ref (gst_caps_is_empty (others) ? all : others);
}

static GstCaps *
fixate_caps (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps,
    GstCaps *othercaps)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  g_autoptr (GstCaps) allowed = avoid_dmabuf (othercaps);
  g_autoptr (GError) error = NULL;
  GstCLFrameInfo in;

  if (!gst_cl_frame_info_from_caps (&in, caps, &error)) {
    gst_cl_filter_post_error (self, error);
    return gst_caps_new_empty ();
  }

  g_autoptr (GstCaps) format =
      klass->fixate_format (self, &in, gst_cl_caps_without_features (allowed));
  g_autoptr (GstCaps) in_system = choose_features (format, FALSE, allowed);
  g_autoptr (GstCaps) in_opencl = choose_features (format, TRUE, allowed);

  if (!in_system && !in_opencl) {
    g_autoptr (GstCaps) in_dmabuf = gst_cl_caps_to_drm (format, NULL);

    return gst_caps_ref (
        gst_caps_can_intersect (in_dmabuf, allowed) ? in_dmabuf : format);
  }

  gboolean use_opencl = !in_system ||
      (in_opencl &&
          (klass->caps_memory == GST_CL_CAPS_MEMORY_OPENCL ||
              (klass->caps_memory == GST_CL_CAPS_MEMORY_AUTO &&
                  peer_names_opencl_memory (trans->srcpad))) &&
          !leads_to_stock_filter (trans->srcpad));
  return gst_caps_ref (use_opencl ? in_opencl : in_system);
}

static gboolean
check_output (GstCLFilter *self, GError **error)
{
  GstCLFrameInfo wanted = gst_cl_filter_derive_output (self, &self->in_info);

  self->priv->derived = wanted;
  return GST_CL_FILTER_GET_CLASS (self)->changes_format ||
      gst_cl_frame_info_check_output (&wanted, &self->out_info, error);
}

static gboolean
configure (GstCLFilter *self, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);

  return gst_cl_frame_info_from_caps (&self->in_info, incaps, error) &&
      gst_cl_frame_info_from_caps (&self->out_info, outcaps, error) &&
      check_output (self, error) &&
      gst_cl_context_check_size (self->context,
          MAX (self->in_info.size, self->out_info.size), "A frame", error) &&
      (!klass->configure || klass->configure (self, error)) &&
      gst_cl_filter_update (self, error);
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  g_autoptr (GError) error = NULL;

  gst_cl_pusher_drain (self->priv->pusher);
  gst_cl_filter_reset (self);
  gst_cl_progress_enter (&self->priv->progress, GST_ELEMENT (self));
  gboolean is_configured = configure (self, incaps, outcaps, &error);
  gst_cl_progress_leave (&self->priv->progress);

  /* If an element that is stopping refused the caps, its source would post an
   * error. It refuses the frames instead, as a pad that is flushing does. */
  if (!is_configured)
    return gst_cl_filter_post_error (self, error) == GST_FLOW_FLUSHING;
  self->priv->importer = gst_cl_importer_new (self->queue, &self->in_info);
  return TRUE;
}

static gboolean
is_in_foreign_memory (const GstCaps *caps)
{
  GstCapsFeatures *features = gst_caps_get_features (caps, 0);

  return gst_caps_features_contains (features, GST_CL_FEATURE_DMABUF) ||
      gst_caps_features_contains (features, GST_CL_FEATURE_CUDA);
}

/* The frames that may be beyond the element, which is one that passes them on.
 */
static guint
count_frames_beyond (GstCLFilter *self)
{
  guint n_kept = self->priv->n_kept_downstream;

  return n_kept > 0 ? n_kept + GST_CL_MAX_UNPUSHED - 1 : 0;
}

void
gst_cl_filter_set_passes_frames_on (GstCLFilter *filter, gboolean passes_on)
{
  filter->priv->passes_on = passes_on;
}

void
gst_cl_filter_note_passing_on (GstCLFilter *self)
{
  guint count = count_frames_beyond (self);

  self->priv->has_passed_on = TRUE;
  if (count > self->priv->n_announced) {
    self->priv->n_announced = count;
    gst_base_transform_reconfigure_sink (GST_BASE_TRANSFORM (self));
  }
}

gboolean
gst_cl_filter_propose_allocation (
    GstCLFilter *filter, guint n_kept, GstQuery *query)
{
  GstCLFrameInfo info;
  gboolean need_pool;
  GstCaps *caps;

  GST_OBJECT_LOCK (filter);
  g_autoptr (GstCLContext) context =
      filter->context ? gst_object_ref (filter->context) : NULL;
  GST_OBJECT_UNLOCK (filter);

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!context || !caps || !gst_cl_frame_info_from_caps (&info, caps, NULL))
    return FALSE;

  guint min = gst_cl_buffer_pool_depth (context);
  g_autoptr (GstBufferPool) pool = need_pool && !is_in_foreign_memory (caps)
      ? gst_cl_buffer_pool_new_configured (context, caps, info.size, min, FALSE)
      : NULL;
  /* With no pool of ours, its depth would only enlarge somebody else's. */
  gst_query_add_allocation_pool (
      query, pool, info.size, (pool ? min : 0) + n_kept, 0);
  if (info.kind != GST_CL_TENSOR)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, gst_cl_device_consumer_api (), NULL);
  return TRUE;
}

static gboolean
propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  GstCLFilter *self = GST_CL_FILTER (trans);

  if (self->priv->step.source && gst_cl_fusion_is_enabled ())
    gst_query_add_allocation_meta (query, gst_cl_fusing_consumer_api (), NULL);
  if (self->priv->passes_on || self->priv->has_passed_on ||
      (self->priv->step.source && self->priv->step.is_identity))
    self->priv->n_announced = count_frames_beyond (self);
  return gst_cl_filter_propose_allocation (
      self, self->priv->n_announced, query);
}

/* Kernels then write a frame of ours, which is copied for downstream. */
static gboolean
prepare_export (GstCLFilter *self, GstQuery *query)
{
  GstCLFilterPrivate *priv = self->priv;
  g_autoptr (GError) error = NULL;

  priv->takes_video_meta = TRUE;
  priv->reads_on_host = priv->fuses = FALSE;
  priv->exporter =
      gst_cl_exporter_new (self->queue, &self->out_info, query, &error);
  if (!priv->exporter)
    gst_cl_filter_post_error (self, error);
  return priv->exporter != NULL;
}

/* Kernels write only to OpenCL memory, which anyone can map; so whatever
 * downstream offers, the pool is ours and the strides are the default ones. */
static gboolean
decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  GstCLFilterPrivate *priv = self->priv;
  guint min = 0;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  priv->takes_video_meta =
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  priv->reads_on_host = !gst_query_find_allocation_meta (
                            query, gst_cl_device_consumer_api (), NULL) &&
      !gst_caps_features_contains (
          gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_OPENCL);
  priv->fuses = gst_query_find_allocation_meta (
      query, gst_cl_fusing_consumer_api (), NULL);
  g_clear_pointer (&priv->exporter, gst_cl_exporter_free);
  if (is_in_foreign_memory (caps) && !prepare_export (self, query))
    return FALSE;

  while (gst_query_get_n_allocation_pools (query) > 0) {
    guint wanted;

    gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &wanted, NULL);
    gst_query_remove_nth_allocation_pool (query, 0);
    min = MAX (min, wanted);
  }
  priv->n_kept_downstream = min;
  min = MAX (min, gst_cl_buffer_pool_depth (self->context));

  g_autoptr (GstBufferPool) pool = gst_cl_buffer_pool_new_configured (
      self->context, priv->exporter ? NULL : caps, self->out_info.size, min,
      priv->takes_video_meta);
  gst_query_add_allocation_pool (query, pool, self->out_info.size, min, 0);
  return pool != NULL;
}

void
gst_cl_filter_init_negotiation (GstCLFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->transform_formats = transform_as_derived;
  klass->fixate_format = fixate_as_derived;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->decide_allocation = decide_allocation;
}
