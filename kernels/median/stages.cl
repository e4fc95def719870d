/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows network.cl and kernels/window/lines.cl. Defines what the generated
 * stages of a merge network need; see gstclnetworkstages.h. */

typedef Lane Line[LINE];

#define FETCH(row)
/* A merge has the runs 0 and 1, and a sort the run 2. */
#define LOAD(run, i) LOAD_##run (i)
#define LOAD_0(i) a[piece + i * pieces]
#define LOAD_1(i) b[piece + i * pieces]
#define LOAD_2(i) KEY_AT (line + i * SPACING)
#define RESULT(i) out[piece + i * pieces]

#define STAGE OUT_OF_LINE void
#define SORT(name) STAGE name (const Lane *restrict line, Key *restrict out)
#define MERGE(name) \
  STAGE name (const Key *restrict a, const Key *restrict b, Key *restrict out)

/* Piece n of a merge takes every key whose number is n modulo @count. */
#define EACH_PIECE(count) \
  NO_UNROLL \
  for (long piece = 0, pieces = count; piece < count; piece++)

#define ORDER(low, high) \
  { \
    Key least = MIN (low, high); \
    high = OTHER (low, high); \
    low = least; \
  }

/* The last rounds of Batcher's merge, which make one run of the @count @keys
 * that 1, 2 or 4 @pieces have left. */
INLINE void
interleave (Key *keys, int count, int pieces)
{
  if (pieces == 2) {
    UNROLL_4
    for (long i = 1; i + 1 < count; i += 2)
      ORDER (keys[i], keys[i + 1]);
  } else if (pieces == 4) {
    Key held = keys[1];

    _Pragma ("unroll 2") for (long i = 2; i + 4 < count; i += 4)
    {
      Key a = keys[i], b = keys[i + 1], c = keys[i + 2], d = keys[i + 3];

      ORDER (a, c);
      ORDER (b, d);
      ORDER (held, a);
      ORDER (b, c);
      keys[i - 1] = held;
      keys[i] = a;
      keys[i + 1] = b;
      keys[i + 2] = c;
      held = d;
    }
    ORDER (held, keys[count - 2]);
    keys[count - 3] = held;
  }
}
