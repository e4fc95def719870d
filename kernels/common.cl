/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Precedes every program. */

/* A fused multiply-add rounds differently, and only where a kernel asks. */
#pragma OPENCL FP_CONTRACT OFF

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Kernels bring their own vectors. Intel's compiler for CPUs, which alone has
 * this extension, would widen them over several work-items, and that can take
 * it minutes. The hint turns that off. */
#ifdef cl_intel_vec_len_hint
#define __kernel __kernel __attribute__ ((vec_type_hint (uchar16)))
#endif

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_ (a, b)

/* Rusticl's faults are in tests/drivers/reproducers: rusticl-inlined-struct.cl
 * and rusticl-nested-barrier.cl. The first form is for a function whose
 * barriers are all in those that it calls. */
#define ALWAYS_INLINE static inline __attribute__ ((always_inline))
#ifdef RUSTICL
#define INLINE static inline
#else
#define INLINE ALWAYS_INLINE
#endif
/* For the bulk of a CPU's kernel. PoCL compiles a kernel three times over, but
 * a function that it calls only once, provided that it asks for no IDs. Such a
 * function copies the structs that it is given, so that they stay in registers.
 */
#if defined(__AVX512F__) && !PORTABLE
/* Without the last attribute, clang may split its vectors of 64 bytes. */
#define OUT_OF_LINE static __attribute__ ((noinline, min_vector_width (512)))
#else
#define OUT_OF_LINE static __attribute__ ((noinline))
#endif
#define UNROLL _Pragma ("unroll")
#define UNROLL_4 _Pragma ("unroll 4")
#define NO_UNROLL _Pragma ("unroll 1")

/* Which extensions of a compiler may be used. Each use has a portable twin. */
#if !PORTABLE && !GPU_SCHEDULE && defined(__clang__) && __clang_major__ >= 14
#define CLANG_VECTORS 1
#else
#define CLANG_VECTORS 0
#endif
#if CLANG_VECTORS && defined(__AVX2__)
#define X86_AVX2 1
#else
#define X86_AVX2 0
#endif

/* a - b and a + b for unsigned vectors, limited to 0 and to @top. PoCL's own
 * functions are slow, and Intel's GPU compiler crashes on anything else. */
#if GPU_SCHEDULE && !NVIDIA_CAPABILITY
#define SUBTRACT_TO_ZERO(a, b) sub_sat (a, b)
#define ADD_TO_TOP(a, b, top) min (add_sat (a, b), top)
#else
#define SUBTRACT_TO_ZERO(a, b) ((a) - ((a) < (b) ? (a) : (b)))
#define ADD_TO_TOP(a, b, top) ((b) + ((a) < (top) - (b) ? (a) : (top) - (b)))
#endif

/* Makes a branch of a test that would else become conditional moves. */
#if CLANG_VECTORS
#define SELDOM(test) __builtin_expect (test, 0)
#else
#define SELDOM(test) (test)
#endif

/* Asks a CPU for the cache line at a global address, which need not be valid.
 */
#if CLANG_VECTORS
#define PREFETCH(address) \
  __builtin_prefetch ((const __private void *) (size_t) (address))
#else
#define PREFETCH(address)
#endif

/* VECTOR (uchar, 4) is uchar4, and VECTOR (uchar, 1) is uchar. */
#define VECTOR(type, lanes) PASTE (type, PASTE (LANE_SUFFIX_, lanes))
#define LANE_SUFFIX_1
#define LANE_SUFFIX_2 2
#define LANE_SUFFIX_4 4
#define LANE_SUFFIX_8 8
#define LANE_SUFFIX_16 16
#define LANE_SUFFIX_32 _32
#define CONVERT(type, lanes, x) PASTE (convert_, VECTOR (type, lanes)) (x)
#define REINTERPRET(type, lanes, x) PASTE (as_, VECTOR (type, lanes)) (x)

/* Clang also has vectors of 32 bytes, but no built-in function takes one. */
#if !PORTABLE && !GPU_SCHEDULE && defined(__clang__)
#define DEFINE_32_LANES(type) \
  typedef type type##_32 __attribute__ ((ext_vector_type (32)))
DEFINE_32_LANES (char);
DEFINE_32_LANES (uchar);
DEFINE_32_LANES (int);
DEFINE_32_LANES (uint);
DEFINE_32_LANES (float);
#define as_char_32(x) __builtin_astype (x, char_32)
#define as_uchar_32(x) __builtin_astype (x, uchar_32)
#define as_int_32(x) __builtin_astype (x, int_32)
#define convert_char_32(x) __builtin_convertvector(x, char_32)
#define convert_uchar_32(x) __builtin_convertvector(x, uchar_32)
#define convert_int_32(x) __builtin_convertvector(x, int_32)
#define convert_uint_32(x) __builtin_convertvector(x, uint_32)
#define convert_float_32(x) __builtin_convertvector(x, float_32)
#endif

/* The integer types of a size in bytes. */
#define UNSIGNED_OF(size) PASTE (UNSIGNED_OF_, size)
#define UNSIGNED_OF_1 uchar
#define UNSIGNED_OF_2 ushort
#define UNSIGNED_OF_4 uint
#define UNSIGNED_OF_8 ulong
#define SIGNED_OF(size) PASTE (SIGNED_OF_, size)
#define SIGNED_OF_1 char
#define SIGNED_OF_2 short
#define SIGNED_OF_4 int
#define SIGNED_OF_8 long

/* The arguments for a plane, and the address of one of its rows. */
#define IN_PLANE(name) \
  __global const uchar *name, int name##_offset, int name##_stride
#define OUT_PLANE(name) \
  __global uchar *name, int name##_offset, int name##_stride
#define ROW(name, y) (name + name##_offset + (y) *name##_stride)

#define IS_ALIGNED(address, bytes) (((size_t) (address) & ((bytes) -1)) == 0)

/* a * b + c in one instruction, for arguments of one type. PoCL's fma() is a
 * call, or a loop over the lanes. */
#if X86_AVX2
#define MULTIPLY_ADD(a, b, c) \
  ({ _Pragma ("OPENCL FP_CONTRACT ON") (a) * (b) + (c); })
#else
#define MULTIPLY_ADD(a, b, c) fma (a, b, c)
#endif
