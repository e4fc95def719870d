/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers that the host passes to the kernels of clconvert. */
#ifndef KERNELS_CONVERT_ABI_H
#define KERNELS_CONVERT_ABI_H

/* The most components of a picture. */
#define N_SLOTS 4

/* The axes of the input. */
typedef enum {
  GST_CL_COLUMNS,
  GST_CL_ROWS,
  GST_CL_FIELD_ROWS,
  GST_CL_N_AXES,
} GstCLTapAxis;

/* Where chroma lies among its two pixels. The preprocessor compares these. */
#define NEAREST 0
#define CENTRED 1
#define COSITED 2

/* The input rows that a tile of scale-cpu.cl can keep decoded. */
#define MOST_KEPT_ROWS 96

/* The rows of a CPU's work-item. */
#define BAND_ROWS 16

/* Rusticl miscounts the size of an argument that holds an array of arrays. */
typedef struct {
  float terms[N_SLOTS];
} MatrixRow;

/* A GstCLMix between stored numbers. */
typedef struct {
  float in_gain[N_SLOTS];
  float in_offset[N_SLOTS];
  float in_limit;
  MatrixRow matrix[N_SLOTS];
  float bias[N_SLOTS];
  float low[N_SLOTS];
  float high[N_SLOTS];
  float border[N_SLOTS];
  int zero_point;
  int adjusts_input;
  int is_plain;
} Mix;

/* The last column of @to_signal is its bias. */
typedef struct {
  MatrixRow to_signal[3];
  MatrixRow gamut[3];
} Tone;

/* The stages of a change of tone. Every change has the first. */
#define TONE_CURVES 1
#define TONE_FROM_HLG 2
#define TONE_COMPRESSES 4
#define TONE_TO_HLG 8
/* The last curve is that of BT.1886, a plain power. */
#define TONE_TO_DISPLAY 16
#define DISPLAY_GAMMA 2.4f

/* A curve is a table of straight pieces, each an intercept and a slope. Those
 * of a signal are equally wide. Those of light follow a float's exponent and
 * its first bits, from 2^LIGHT_LEAST_EXPONENT to 2^LIGHT_MOST_EXPONENT. */
#define SIGNAL_PIECES 1024
#define LIGHT_BITS 6
#define LIGHT_LEAST_EXPONENT (-34)
#define LIGHT_MOST_EXPONENT 6
#define LIGHT_PIECES \
  ((LIGHT_MOST_EXPONENT - LIGHT_LEAST_EXPONENT) << LIGHT_BITS)

/* Where each curve starts, in pieces. Each has one more for its very end. */
#define CURVE_DECODE 0
#define CURVE_ENCODE (CURVE_DECODE + SIGNAL_PIECES + 1)
#define CURVE_HLG (CURVE_ENCODE + LIGHT_PIECES + 1)
#define TONE_TABLE_SIZE (2 * (CURVE_HLG + LIGHT_PIECES + 1))

/* The table starts with four numbers for each axis and pair of grids. The
 * curves follow, where there are any, and then the taps. */
#define TABLE_HEADS (GST_CL_N_AXES * 4)
#define TABLE_CURVES (4 * TABLE_HEADS)

/* The table of scale-gpu.cl has a float4 of weights for each tap of a quad of
 * outputs. Those of QUAD_PITCH quads lie together, and a quad's next tap that
 * far on. This finds a quad's first. */
#define QUAD 4
#define QUAD_PITCH 32
#define QUAD_WEIGHTS(quad, n_taps) \
  ((quad) / QUAD_PITCH * QUAD_PITCH * (n_taps) + (quad) % QUAD_PITCH)

/* A plane's part in turn.cl, in groups of samples. */
typedef struct {
  int width;
  int height;
  int tiles_across;
  int first_tile;
} TurnPlane;

#endif
