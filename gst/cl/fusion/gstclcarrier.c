/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcarrier.h"

gpointer
gst_cl_carrier_new (gsize size)
{
  g_return_val_if_fail (size >= sizeof (GstCLCarrier), NULL);
  return g_atomic_rc_box_alloc0 (size);
}

GstCLCarrier *
gst_cl_carrier_ref (GstCLCarrier *carrier)
{
  return g_atomic_rc_box_acquire (carrier);
}

static void
carrier_clear (gpointer data)
{
  GstCLCarrier *carrier = data;

  g_free (carrier->source);
  g_clear_pointer (&carrier->table, gst_memory_unref);
}

void
gst_cl_carrier_unref (GstCLCarrier *carrier)
{
  g_atomic_rc_box_release_full (carrier, carrier_clear);
}

void
gst_cl_step_init_carrier (GstCLStep *step, GstCLCarrier *carrier)
{
  *step = (GstCLStep){ carrier->source, carrier->in, carrier->out,
    .carrier = carrier };
}
