// Makes the dialect OpenCL C 1.2. README.md describes each name.
#pragma OPENCL FP_CONTRACT OFF
#define precise
#ifndef INLINED
#define INLINED __attribute__((always_inline))
#endif
#define STRUCT(name)        \
  typedef struct name name; \
  struct name

#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))
#define make_int4(x, y, z, w) ((int4)(x, y, z, w))
#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define to_uint(x) ((uint)(x))
#define to_int(x) ((int)(x))
#define to_float(x) ((float)(x))
#define float_bits(x) as_uint(x)
#define bits_float(x) as_float(x)
#define float4_bits(x) as_uint4(x)
#define bits_float4(x) as_float4(x)
#ifdef LACKS_FMA
#define multiply_add(a, b, c) mad(a, b, c)
#else
#define multiply_add(a, b, c) fma(a, b, c)
#endif

#define DECLARE_BUFFER(name, binding, Vector, storage) global Vector* name;
typedef struct {
  constant uint* parameters;
#if PUSHED_WORDS > 0
  const uint* pushed;
#endif
#if SHARED_WORDS > 0
  local uint* shared_words;
#endif
  FOR_EACH_BUFFER(DECLARE_BUFFER)
} Context;

#define TABLE_WORD(c, index) c.parameters[index]
#define PUSHED_WORD(c, index) c.pushed[index]
#define WORD(c, name, index) ((global uint*)c.name)[index]
// A byte's place in a binding fits 32 bits. Saying so saves a Mali the upper half of each address.
#define QUAD(c, name, index) (*(global uint4*)((global uchar*)c.name + (index) * 16u))
#define VECTOR(c, name, index) c.name[index]
#define ATOMIC_AND(c, name, index, bits) atomic_and(&WORD(c, name, index), bits)
#define ATOMIC_OR(c, name, index, bits) atomic_or(&WORD(c, name, index), bits)
#define ATOMIC_MAX(c, name, index, value) atomic_max(&WORD(c, name, index), value)
#define SHARED_WORD(c, index) c.shared_words[index]
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)

void run(Context c, uint invocation);

#define BUFFER_ARGUMENTS(name, binding, Vector, storage) , global uint* name, ulong word_offset##binding
#define BIND_BUFFER(name, binding, Vector, storage) c.name = (global Vector*)(name + word_offset##binding);
#ifdef COUNTER_BINDING
#define COUNTER_ARGUMENT , global uint* finished_groups
#else
#define COUNTER_ARGUMENT
#endif
#if PUSHED_WORDS > 0
typedef struct {
  uint words[PUSHED_WORDS];
} Pushed;
#define PUSHED_ARGUMENT , Pushed pushed
#else
#define PUSHED_ARGUMENT
#endif
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void tercet_main(
    constant uint4* restrict parameters FOR_EACH_BUFFER(BUFFER_ARGUMENTS) COUNTER_ARGUMENT
    PUSHED_ARGUMENT) {
  Context c;
#if PUSHED_WORDS > 0
  c.pushed = pushed.words;
#endif
  c.parameters = (constant uint*)parameters;
#if SHARED_WORDS > 0
  local uint shared_words[SHARED_WORDS];
  c.shared_words = shared_words;
#endif
  FOR_EACH_BUFFER(BIND_BUFFER)
  run(c, to_uint(get_global_id(0)));
#ifdef COUNTER_BINDING
  group_barrier();
  if (get_local_id(0) == 0u) atomic_inc(finished_groups);
#endif
}
