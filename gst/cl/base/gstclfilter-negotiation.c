/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLFilter's caps and pools. */
#include "gstclfilter-private.h"

#include <gst/cl/memory/gstclbufferpool-private.h>
#include <gst/cl/format/gstclcaps.h>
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

static GstCaps *
keep_format (GstCLFilter *self, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);
    gboolean is_tensor = gst_cl_is_tensor_structure (fields);

    /* Downstream's tensor is passed up as a wish. The other way, the output is
     * written afresh when it is fixated. */
    if (!is_tensor || direction == GST_PAD_SRC)
      gst_caps_append_structure (result, gst_structure_copy (fields));
    if (is_tensor)
      result = gst_cl_caps_add_any_tensor (result, fields);
  }
  return result;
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
  g_autoptr (GstCaps) result = gst_cl_caps_in_any_memory (others);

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
  if (in->kind != GST_CL_TENSOR)
    return gst_caps_fixate (candidates);

  GstCLFrameInfo wanted = gst_cl_filter_derive_output (self, in);
  g_autoptr (GstCaps) exact = gst_cl_caps_new_tensor (&wanted);

  /* What downstream takes in our own spelling comes first. */
  GstCaps *ordered = gst_caps_intersect (candidates, exact);
  gst_caps_append (ordered, candidates);
  return gst_cl_caps_fixate_tensor (ordered, &wanted);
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

static GstCaps *
fixate_caps (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps,
    GstCaps *othercaps)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  g_autoptr (GstCaps) allowed = othercaps;
  g_autoptr (GError) error = NULL;
  GstCLFrameInfo in;

  if (!gst_cl_frame_info_from_caps (&in, caps, &error)) {
    gst_cl_filter_post_error (self, error);
    return gst_caps_new_empty ();
  }

  g_autoptr (GstCaps) in_system =
      klass->fixate_format (self, &in, gst_cl_caps_without_features (allowed));
  g_autoptr (GstCaps) in_opencl = gst_caps_copy (in_system);
  gst_caps_set_features_simple (
      in_opencl, gst_caps_features_new (GST_CAPS_FEATURE_MEMORY_OPENCL, NULL));

  gboolean use_opencl = !gst_caps_can_intersect (in_system, allowed) ||
      (gst_caps_can_intersect (in_opencl, allowed) &&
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

  self->priv->derived_sample = wanted.sample;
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
  if (!configure (self, incaps, outcaps, &error)) {
    gst_cl_filter_post_error (self, error);
    return FALSE;
  }
  self->priv->importer = gst_cl_importer_new (self->queue, &self->in_info);
  return TRUE;
}

gboolean
gst_cl_filter_propose_allocation (GstCLFilter *filter, GstQuery *query)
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
  g_autoptr (GstBufferPool) pool = need_pool
      ? gst_cl_buffer_pool_new_configured (context, caps, info.size, min, FALSE)
      : NULL;
  /* With no pool of ours, a minimum would only enlarge somebody else's. */
  gst_query_add_allocation_pool (query, pool, info.size, pool ? min : 0, 0);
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
  return gst_cl_filter_propose_allocation (self, query);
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

  while (gst_query_get_n_allocation_pools (query) > 0) {
    guint wanted;

    gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &wanted, NULL);
    gst_query_remove_nth_allocation_pool (query, 0);
    min = MAX (min, wanted);
  }
  min = MAX (min, gst_cl_buffer_pool_depth (self->context));

  g_autoptr (GstBufferPool) pool = gst_cl_buffer_pool_new_configured (
      self->context, caps, self->out_info.size, min, priv->takes_video_meta);
  gst_query_add_allocation_pool (query, pool, self->out_info.size, min, 0);
  return pool != NULL;
}

void
gst_cl_filter_init_negotiation (GstCLFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  klass->transform_formats = keep_format;
  klass->fixate_format = fixate_as_derived;
  transform_class->transform_caps = transform_caps;
  transform_class->fixate_caps = fixate_caps;
  transform_class->set_caps = set_caps;
  transform_class->propose_allocation = propose_allocation;
  transform_class->decide_allocation = decide_allocation;
}
