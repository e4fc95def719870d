/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the measuring kernels and their host code share. */
#ifndef MEASURE_ABI_H
#define MEASURE_ABI_H

/* Where some channels of equal size lie in a memory. Channel z starts at
 * offset + z % inner * inner_bytes + z / inner * outer_bytes. */
typedef struct {
  int offset;
  int stride;
  /* Bytes from one sample of a channel to the next. */
  int pitch;
  int width;
  int height;
  int count;
  int inner;
  int inner_bytes;
  int outer_bytes;
  /* The number of its first channel among all those of the frame. */
  int first;
  /* Log2 of the pixels across and down one sample. */
  int w_sub;
  int h_sub;
} Grid;

/* No kernel runs in larger groups, and each also works in smaller ones. */
#define MAX_GROUP 256
/* The rows that one work-item takes when it maps samples. */
#define GPU_BLOCK_ROWS 4
#define CPU_BLOCK_ROWS 32

/* What count.cl sorts samples by. */
#define COUNT_LEVELS 0
#define COUNT_DIGITS 1
#define COUNT_BINS 2
#define COUNT_RANGE 3

/* Floats are sorted into this many levels between their extremes. */
#define FLOAT_LEVELS 65536
#define DIGIT_BITS 8
#define N_DIGITS (1 << DIGIT_BITS)

/* Channel n of the frame belongs to the set n / pool % n_sets. A set has one
 * table of counts for each of its tiles * tiles tiles. */
typedef struct {
  int pool;
  int n_sets;
  int tiles;
  int tile_width;
  int tile_height;
  int n_bins;
  /* A large table on a CPU is the sum of this many, one for each band. */
  int parts;
  int ignore_zero;
  /* The integer that stands for zero. */
  int zero;
} Tables;

/* The statistics of a set. All zeros means that nothing was counted. The sums
 * are of levels, or for floats of fixed-point distances from the least one, and
 * each is a low and a high word. */
typedef struct {
  unsigned int inverted_min_key;
  unsigned int max_key;
  unsigned int count;
  unsigned int zeros;
  unsigned int sum[2];
  unsigned int squares_low[2];
  unsigned int squares_high[2];
} Totals;

/* A float's fixed-point form is its product with 2 to this power, for the
 * biased exponent of the largest magnitude. It then fits 31 bits. */
#define FIXED_POINT_POWER(exponent) ((exponent) < 30 ? 126 : 156 - (exponent))

/* The search for a set's two percentiles, which finds their keys digit by
 * digit, and the stretch that follows from them. */
typedef struct {
  unsigned int prefixes[2];
  unsigned int ranks[2];
  unsigned int count;
  int has_ends;
  float ends[2];
} Search;

/* A fraction from 0 to 1 is passed as a multiple of 2^-SHARE_BITS. */
#define SHARE_BITS 62

typedef struct {
  unsigned int low;
  unsigned int high;
} Share;

/* What is to be made of a table. */
typedef struct {
  /* The two percentiles; or for a curve, the most that one level counts for. */
  Share shares[2];
  /* The levels at which a curve starts and ends. */
  int levels[2];
  /* The position of the digit that was counted. */
  int shift;
  /* The part that this frame has in a stretch's ends. */
  float weight;
} Goal;

/* A palette has one more entry, which is black. */
#define N_COLORS 256

/* A mask has a bit for each pixel, from the lowest bit of a word up. */
#define WORD_BITS 32
/* The sizes of regions-gpu.cl's pieces and tiles. */
#define RUNS_PER_PIECE (WORD_BITS / 2)
#define TILE_STRIPS 32
#define TILE_WORDS 4

/* What a GPU knows of a region; see measure_runs() in strips.cl. */
typedef struct {
  unsigned int area;
  unsigned int bounds[4];
} Extent;

/* A run of regions-cpu.cl in its tree. */
typedef struct {
  unsigned int parent;
  unsigned int area;
} Node;

/* The first run of a band's last strip, and how many roots the band lists. */
typedef struct {
  unsigned int last_strip;
  unsigned int n_listed;
} Band;

/* What the search finds: one Census, and then the regions in any order. */
typedef struct {
  /* The regions that are large enough, whether or not they follow. */
  unsigned int count;
  unsigned int max_area;
} Census;

typedef struct {
  /* The number of its first pixel in reading order. */
  unsigned int order;
  unsigned int area;
  unsigned int left;
  unsigned int top;
  unsigned int right;
  unsigned int bottom;
} Found;

#define REDACT_PIXELATE 0
#define REDACT_BLUR 1
#define REDACT_FILL 2
/* The most cells across and down a patch. */
#define MAX_CELLS 8
#define MAX_PATCHES 16

/* A rectangle of pixels within the frame, and the cells that replace it. */
typedef struct {
  int left;
  int top;
  int right;
  int bottom;
  int across;
  int down;
} Patch;

/* The patches of one launch, which share no sample. */
typedef struct {
  Patch patches[MAX_PATCHES];
  int count;
  int interlaced;
} Patches;

#endif
