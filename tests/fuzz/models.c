/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIDL's net and params files.
 *
 * A net file is half a megabyte of mostly unused bytes, so the input of "net"
 * is packed: the header, then the settings and the tensors in use of each
 * layer, then bytes from which a params file of the right length is cut. */
#include "network.h"

#include <gst/nn/tidl/read/gsttidlloader.h>
#include <gst/nn/tidl/read/gsttidlnetlayout.h>
#include <string.h>

/* The last word of the packed header holds flags. */
#define PACKED_HEADER_SIZE OLD_HEADER_SIZE
#define FLAG_OLD_VERSION 1
#define FLAG_NO_REPAIR 2
#define MAX_REPAIRS 12
#define MAX_PARAMS_SIZE (1 << 16)

typedef struct {
  guint8 *data;
  gsize size, header_size, record_size;
} NetFile;

static NetFile
describe_file (guint8 *data, gboolean is_old)
{
  return is_old
      ? (NetFile){ data, OLD_FILE_SIZE, OLD_HEADER_SIZE, OLD_RECORD_SIZE }
      : (NetFile){ data, FILE_SIZE, HEADER_SIZE, RECORD_SIZE };
}

static gsize
get_count (const guint8 *field, gint max)
{
  return CLAMP ((gint32) GST_READ_UINT32_LE (field), 0, max);
}

typedef void (*Visit) (guint8 *part, gsize size, gpointer data);

/* Each count is read after the part that holds it is visited. */
static void
visit_layers (const NetFile *file, Visit settings, Visit tensor, gpointer data)
{
  for (gsize i = 0; i < get_count (file->data + HEADER_LAYERS, N_RECORDS);
       i++) {
    guint8 *record = file->data + file->header_size + i * file->record_size;

    if (settings) {
      settings (record, RECORD_INPUTS, data);
      settings (record + RECORD_STRIDE_METHOD,
          file->record_size - RECORD_STRIDE_METHOD, data);
    }
    for (gsize j = 0;
         j < get_count (record + RECORD_N_INPUTS, TIDL_MAX_OPERANDS); j++)
      tensor (record + RECORD_INPUTS + j * TENSOR_SIZE, TENSOR_SIZE, data);
    for (gsize j = 0;
         j < get_count (record + RECORD_N_OUTPUTS, TIDL_MAX_OPERANDS); j++)
      tensor (record + RECORD_OUTPUTS + j * TENSOR_SIZE, TENSOR_SIZE, data);
  }
}

static void
pack_part (guint8 *part, gsize size, gpointer packed)
{
  g_byte_array_append (packed, part, size);
}

static GBytes *
pack (const TidlModel *model, gboolean is_old)
{
  g_autoptr (GByteArray) net =
      g_bytes_unref_to_array (tidl_model_write_net (model, is_old));
  g_autoptr (GByteArray) params =
      g_bytes_unref_to_array (tidl_model_write_params (model));
  NetFile file = describe_file (net->data, is_old);
  GByteArray *packed = g_byte_array_new ();

  g_byte_array_append (packed, net->data, PACKED_HEADER_SIZE);
  packed->data[HEADER_SIZE] = is_old ? FLAG_OLD_VERSION : 0;
  visit_layers (&file, pack_part, pack_part, packed);
  g_byte_array_append (packed, params->data, params->len);
  return g_byte_array_free_to_bytes (packed);
}

typedef struct {
  const guint8 *data;
  gsize size;
} Rest;

static void
unpack_part (guint8 *part, gsize size, gpointer data)
{
  Rest *rest = data;
  gsize taken = MIN (size, rest->size);

  memcpy (part, rest->data, taken);
  memset (part + taken, 0, size - taken);
  rest->data += taken;
  rest->size -= taken;
}

typedef struct {
  guint32 id, shape[3];
} Repair;

static void
repair_tensor (guint8 *descriptor, gsize size, gpointer data)
{
  const Repair *repair = data;

  if (GST_READ_UINT32_LE (descriptor + TENSOR_ID) != repair->id)
    return;
  GST_WRITE_UINT32_LE (descriptor + TENSOR_CHANNELS, repair->shape[0]);
  GST_WRITE_UINT32_LE (descriptor + TENSOR_HEIGHT, repair->shape[1]);
  GST_WRITE_UINT32_LE (descriptor + TENSOR_WIDTH, repair->shape[2]);
}

/* One changed setting changes every shape after it, which chance would never
 * get right. So a tensor gets the shape that the loader's message asks for. */
static gboolean
repair_shape (const NetFile *file, const gchar *message)
{
  static const gchar *const patterns[] = {
    "tensor (\\d+) is \\S+ but must be (\\d+)x(\\d+)x(\\d+)",
    "tensor (\\d+) as \\S+ but that is (\\d+)x(\\d+)x(\\d+)",
    "tensor (\\d+) has \\d+ values but must have ()()(\\d+)",
  };
  static GRegex *regexes[G_N_ELEMENTS (patterns)];

  for (guint i = 0; i < G_N_ELEMENTS (patterns); i++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (!regexes[i])
      regexes[i] = g_regex_new (patterns[i], 0, 0, NULL);
    if (!g_regex_match (regexes[i], message, 0, &match))
      continue;

    g_auto (GStrv) numbers = g_match_info_fetch_all (match);
    Repair repair = { g_ascii_strtoull (numbers[1], NULL, 10) };
    for (guint j = 0; j < G_N_ELEMENTS (repair.shape); j++)
      repair.shape[j] = MAX (g_ascii_strtoull (numbers[2 + j], NULL, 10), 1);
    visit_layers (file, NULL, repair_tensor, &repair);
    return TRUE;
  }
  return FALSE;
}

static gint64
get_params_size (const GstNnGraph *graph, const GArray *storages)
{
  gint64 size = 0;

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlFilters *filters =
        gst_tidl_layer_get_filters (gst_nn_graph_get_layer (graph, i));
    GstTidlStorage stored = g_array_index (storages, GstTidlStorage, i);

    size += stored.n_prior_values * (gint64) sizeof (gfloat);
    if (filters)
      size += filters->out_channels *
          (gst_tidl_filters_get_size (filters) * stored.weight_size +
              stored.bias_size + stored.slope_size);
  }
  return size;
}

/* Gives the length of the params file that the net asks for, or -1. */
static gint64
measure_net (const NetFile *file, GBytes *net, gint n_repairs)
{
  while (TRUE) {
    g_autoptr (GError) error = NULL;
    g_autoptr (GstNnGraph) graph = gst_nn_graph_new ();
    g_autoptr (GArray) storages =
        g_array_new (FALSE, TRUE, sizeof (GstTidlStorage));
    gboolean accepted =
        gst_tidl_loader_parse_net (net, graph, storages, &error);

    if (fuzz_check_outcome (accepted, error))
      return get_params_size (graph, storages);
    if (n_repairs-- == 0 || !repair_shape (file, error->message))
      return -1;
  }
}

/* Repeats @rest backwards from its end, where a detector's priors are. */
static GBytes *
cut_params (Rest rest, gsize size)
{
  guint8 *data = g_malloc0 (size);

  for (gsize i = 0; rest.size && i < size; i++)
    data[size - 1 - i] = rest.data[rest.size - 1 - i % rest.size];
  return g_bytes_new_take (data, size);
}

static gboolean
load_and_run (GBytes *net, GBytes *params)
{
  g_autoptr (GError) error = NULL;
  const GstTidlFiles files = { NULL, net, params, "net", "params" };
  g_autoptr (GstNnGraph) graph = gst_tidl_files_parse (&files, &error);

  if (graph)
    fuzz_network_run (&files, graph);
  return fuzz_check_outcome (graph != NULL, error);
}

static void
add_nets (GPtrArray *seeds)
{
  g_autoptr (GPtrArray) models = fuzz_network_make_models ();

  for (guint i = 0; i < models->len; i++)
    g_ptr_array_add (seeds, pack (models->pdata[i], i % 3 == 2));
}

static gboolean
run_net (const guint8 *data, gsize size)
{
  static guint8 space[MAX (FILE_SIZE, OLD_FILE_SIZE)];
  Rest rest = { data, size };

  unpack_part (space, PACKED_HEADER_SIZE, &rest);
  guint8 flags = space[HEADER_SIZE];
  NetFile file = describe_file (space, flags & FLAG_OLD_VERSION);
  visit_layers (&file, unpack_part, unpack_part, &rest);

  g_autoptr (GBytes) net = g_bytes_new_static (file.data, file.size);
  gint64 params_size =
      measure_net (&file, net, flags & FLAG_NO_REPAIR ? 0 : MAX_REPAIRS);
  if (params_size < 0)
    return FALSE;

  g_autoptr (GBytes) params =
      cut_params (rest, MIN (params_size, MAX_PARAMS_SIZE));
  return load_and_run (net, params);
}

/* The input of "params" is the number of a model in a field, then the file. */
static void
add_params (GPtrArray *seeds)
{
  g_autoptr (GPtrArray) models = fuzz_network_make_models ();

  for (guint32 i = 0; i < models->len; i++) {
    GByteArray *seed =
        g_bytes_unref_to_array (tidl_model_write_params (models->pdata[i]));
    guint32 field = GUINT32_TO_LE (i);

    g_byte_array_prepend (seed, (const guint8 *) &field, sizeof field);
    g_ptr_array_add (seeds, g_byte_array_free_to_bytes (seed));
  }
}

static gboolean
run_params (const guint8 *data, gsize size)
{
  static GPtrArray *nets;

  if (!nets) {
    g_autoptr (GPtrArray) models = fuzz_network_make_models ();

    nets = g_ptr_array_new ();
    for (guint i = 0; i < models->len; i++)
      g_ptr_array_add (nets, tidl_model_write_net (models->pdata[i], FALSE));
  }
  if (size < sizeof (guint32))
    return FALSE;

  g_autoptr (GBytes) params =
      g_bytes_new (data + sizeof (guint32), size - sizeof (guint32));
  return load_and_run (nets->pdata[data[0] % nets->len], params);
}

const FuzzTarget fuzz_net = { "net", add_nets, run_net, TRUE };
const FuzzTarget fuzz_params = { "params", add_params, run_params, TRUE };
