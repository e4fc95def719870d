/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert's demosaicing, primaries and HDR against its reference. */
#include <support/conversion.h>

#define PQ " colorimetry=bt2100-pq"
#define HLG " colorimetry=bt2100-hlg"
#define BT709 " colorimetry=bt709"
#define BALANCE \
  3, { 1.9, 1, 1.4 }, \
  { \
    -30, -16, -22 \
  }

static const Conversion rows[] = {
  { "bayer:rggb %s", "RGB %s" },
  { "bayer:gbrg %s", "xBGR %s", { .crop = { 1, 3, 1, 0 } } },
  { "bayer:bggr12be %s", "RGBA64_LE %s", { 0, false, BALANCE } },
  { "P010_10LE %s" PQ, "NV12 %s" BT709 },
  { "bayer:grbg10le %s", "NV12 %s",
      { 'u', false, BALANCE, { 1, 0, 2, 0 }, "90r" }, TRUE },
  { "bayer:rggb16le %s", "float32 %s:3:1 layout=nchw", { 0, true, BALANCE } },
  { "I420_10LE %s" HLG, "RGBA %s", { 'u' }, TRUE },
  { "bayer:rggb14le %s", "bayer:rggb14le %s", { 0, false, BALANCE } },
  { "RGBA %s colorimetry=1:1:7:11", "RGBA %s colorimetry=sRGB" },
  { "bayer:grbg %s", "bayer:grbg %s", { 'a', false, BALANCE }, TRUE },
  { "I420 %s" BT709, "I420 %s" BT709, { 0, false, 1, { 1.5 }, { -20 } } },
  { "RGB %s", "P010_10LE %s" HLG, { 0, false, BALANCE } },
  { "bayer:bggr %s", "GRAY8 %s" },
  { "Y444_12LE %s" HLG, "Y444_12LE %s" PQ },
  { "NV12 %s colorimetry=bt2020", "uint8 3:%s:1" },
  { "GRAY16_LE %s colorimetry=1:4:1:0", "RGB %s colorimetry=sRGB" },
  { "bayer:gbrg %s", "GRAY8 %s", { 0, false, BALANCE } },
  { "P010_10LE %s" PQ, "GRAY8 %s" },
};

GST_START_TEST (test_rows)
{
  test_set_mode (__i__ % TEST_N_MODES);
  conversion_check (&rows[__i__ / TEST_N_MODES]);
}
GST_END_TEST;

static Suite *
convert_colour_suite (void)
{
  Suite *suite = suite_create ("convert-colour");
  TCase *tcase = test_case_new_shared (suite, "general");

  conversion_add_rows (tcase, test_rows, G_N_ELEMENTS (rows));
  return suite;
}

GST_CHECK_MAIN (convert_colour)
