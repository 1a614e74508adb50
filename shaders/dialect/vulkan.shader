// Makes the dialect GLSL 450 for Vulkan 1.0. README.md describes each name.
#define INLINED
#define STRUCT(name) struct name
#define uint2 uvec2
#define uint4 uvec4
#define int4 ivec4
#define float2 vec2
#define float4 vec4

#define make_uint2 uvec2
#define make_uint4 uvec4
#define make_int4 ivec4
#define make_float2 vec2
#define make_float4 vec4
#define to_uint uint
#define to_int int
#define to_float float
#define float_bits floatBitsToUint
#define bits_float uintBitsToFloat
#define float4_bits floatBitsToUint
#define bits_float4 uintBitsToFloat
#define multiply_add fma
#define fabs abs
#define rint roundEven
#define rsqrt inversesqrt

uint clz(uint x) { return uint(31 - findMSB(x)); }

uint mul_hi(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

// Buffers are globals here, so a context carries nothing.
#define Context int

layout(local_size_x = GROUP_SIZE) in;
layout(std140, set = 0, binding = 0) uniform Parameters { uvec4 parameters[PARAMETER_QUADS + 1]; };
#if PUSHED_WORDS > 0
layout(push_constant) uniform Pushed { uint pushed[PUSHED_WORDS]; };
#define PUSHED_WORD(c, index) pushed[index]
#endif
// One block serves both access widths, since Midgard drivers fail on aliased bindings.
#define DECLARE_BUFFER(name, number, Vector, storage) \
  layout(std430, set = 0, binding = number + 1) storage Block_##name { Vector name[]; };
FOR_EACH_BUFFER(DECLARE_BUFFER)
#if SHARED_WORDS > 0
shared uint shared_words[SHARED_WORDS];
#endif

#define TABLE_WORD(c, index) parameters[(index) >> 2][(index) & 3]
#define WORD(c, name, index) name[(index) >> 2][(index) & 3]
#define QUAD(c, name, index) name[index]
#define VECTOR(c, name, index) name[index]
#define ATOMIC_AND(c, name, index, bits) atomicAnd(WORD(c, name, index), bits)
#define ATOMIC_OR(c, name, index, bits) atomicOr(WORD(c, name, index), bits)
#define ATOMIC_MAX(c, name, index, value) atomicMax(WORD(c, name, index), value)
#define SHARED_WORD(c, index) shared_words[index]
#define group_barrier() memoryBarrierShared(), barrier()

void run(Context c, uint invocation);

#ifdef COUNTER_BINDING
layout(std430, set = 0, binding = COUNTER_BINDING) buffer Counter { uint finished_groups; };
#endif

void main() {
  run(0, gl_GlobalInvocationID.x);
#ifdef COUNTER_BINDING
  barrier();
  // The local index would take a register of its own from the start.
  if (gl_GlobalInvocationID.x % GROUP_SIZE == 0u) atomicAdd(finished_groups, 1u);
#endif
}
